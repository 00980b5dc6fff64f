import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from tests.world import model, unit

NAMES = ("a", "b", "c", "d", "e", "f", "g")


def test_metrics_equal_scikit_learns_with_an_ensemble_of_templates(world):
    world.shop(80, NAMES, noise=2)
    prompts = unit([world.texts[name] + world.texts[f"a photo of a {name}."] for name in NAMES])
    scores, truth = world.images @ prompts.T, world.classes
    chances = softmax(10 * scores, axis=1)
    bins, excess = (chances.max(1) * 15).astype(int), chances.max(1) - (scores.argmax(1) == truth)
    assert world.values("zero_shot", templates=["{}", "a photo of a {}."]) == pytest.approx(
        {
            "top1": metrics.accuracy_score(truth, scores.argmax(1)),
            "top5": metrics.top_k_accuracy_score(truth, scores, k=5),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, scores.argmax(1)),
            "confidence": chances[np.arange(80), truth].mean(),
            "calibration_error": sum(abs(excess[bins == b].sum()) for b in range(15)) / 80,
        },
        abs=1e-5,
    )


def test_the_order_of_classes_does_not_matter(world):
    world.shop(classes=("1", "2", "10"))
    expected = (world.images[:, :3].argmax(1) == world.classes).mean()
    assert world.values("zero_shot")["top1"] == expected
    assert world.values("zero_shot", classes=["10", "1", "2"])["top1"] == expected


def test_a_class_may_have_several_wordings_or_no_image(world):
    world.vectors([[1, 1, 0]], {"x": [1, 0, 0], "y": [0, 1, 0], "rival": [1, 0.5, 0]})
    world.table([0], label=["it"])
    for wordings, top1 in (("x", 0), (["x", "y"], 1)):
        classes = {"it": wordings, "other": "rival"}
        assert world.values("zero_shot", templates=["{}"], classes=classes)["top1"] == top1


def test_limit_removes_no_rival(world):
    first = {"first": {"from": "shop", "limit": 1}}
    assert "among 3 classes" in world.shop().case("zero_shot", datasets=first, data="first").summary


def test_several_true_labels(world):
    world.shop()
    truth = (np.eye(3)[world.classes] > 0) | (np.arange(60)[:, None] % 7 == np.arange(3))
    tags = ["|".join(np.array(["boot", "coat", "hat"])[row]) for row in truth]
    world.table(range(60), tags=tags)
    scores = world.images[:, :3]
    assert world.values("zero_shot", true_labels="tags") == pytest.approx(
        {
            "top1": truth[np.arange(60), scores.argmax(1)].mean(),
            "map": metrics.average_precision_score(truth, scores, average="macro"),
        }
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"classes": ["boot", "coat", "hats"]}, ["label 'hat'", "did you mean 'hats'"]),
        (
            {"classes": {"boot": "hat", "coat": "coat", "hat": "Hat"}},
            ["'boot' and 'hat'", "one wording"],
        ),
        ({"expect": {"top5": {"min": 0.5}}}, ["top5", "cannot fail among 3 classes"]),
        ({"expect": {"map": {"min": 0.5}}}, ["map", "not measured"]),
        ({"models": {"toy": model(texts=False)}}, ["only images"]),
    ],
)
def test_errors_name_their_cause(world, options, words):
    message = world.shop().error("zero_shot", **options)
    assert all(word in message for word in words), message


def test_two_classes_with_one_token_sequence_are_named(world):
    world.vectors(np.eye(3), {"C++": [1, 0, 0], "c": [1, 0, 0], "go": [0, 1, 0]})
    world.table(range(3), label=["C++", "c", "go"])
    assert "'C++' and 'c'" in world.error("zero_shot", templates=["{}"])


def test_one_class_is_an_error(world):
    world.shop().table([0, 1], label=["boot", "boot"])
    assert "one class" in world.error("zero_shot")
