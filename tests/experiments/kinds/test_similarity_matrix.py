import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from tests.experiments.kinds.making import captions_of
from tests.world import model


def test_similarity_matrix(world):
    scores, every = world.shop().images @ captions_of(world).T, np.arange(60)
    rows, columns = scores.argmax(axis=1) == every, scores.argmax(axis=0) == every
    rivals = scores - 9 * np.eye(60)
    losses = [log_loss(every, softmax(10 * side, axis=1)) for side in (scores, scores.T)]
    assert 0 < rows.mean() < columns.mean() < 1
    assert world.values("similarity_matrix") == pytest.approx(
        {
            "diagonal_dominance": (rows & columns).mean(),
            "image_to_text": rows.mean(),
            "text_to_image": columns.mean(),
            "min_margin": (scores.diagonal() - np.maximum(rivals.max(0), rivals.max(1))).min(),
            "contrastive_loss": np.mean(losses),
        },
        abs=1e-5,
    )


def test_an_images_other_captions_and_a_captions_other_images_are_no_rivals(world):
    world.vectors(
        [[1, 0, 0], [0, 1, 0], [0, 1, 0.5]], {"a": [1, 0, 0], "a too": [1, 0.5, 0], "b": [0, 1, 0]}
    )
    world.table(
        [0, 0, 1, 2], image=["0.png", "0.png", "1.png", "2.png"], caption=["a", "a too", "b", "b"]
    )
    assert world.values("similarity_matrix")["diagonal_dominance"] == 1


def test_a_constant_encoder_wins_nothing(world):
    world.shop().vectors(np.ones((60, 16)), dict.fromkeys(world.texts, np.ones(16)))
    assert world.values("similarity_matrix")["diagonal_dominance"] == 0
    assert world.values("search")["mean_rank"] == 60
    assert world.values("zero_shot")["top1"] == 0
    assert world.values("caption_choice")["accuracy"] == 0
    assert world.values("centroid_gap", positive="boot")["accuracy"] == 0


def test_one_pair_makes_no_matrix(world):
    world.shop().table([0], caption=["caption 0"])
    assert "no rival" in world.error("similarity_matrix")


def test_without_a_temperature_there_is_no_loss(world):
    expect = {"contrastive_loss": {"max": 5}}
    message = world.shop().error(
        "similarity_matrix", models={"toy": model(scale=None)}, expect=expect
    )
    assert "no logit_scale" in message
