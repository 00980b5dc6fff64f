import numpy as np
import pytest

from tests.world import model, unit


def test_parity(world):
    images, texts = world.shop().images, world.texts
    moved = unit(images + np.random.default_rng(1).normal(0, 0.05, images.shape))
    world.vectors(moved, texts, table="moved.json")
    found = world.values(
        "parity", models={"new": model(table="moved.json"), "old": model()}, reference="old"
    )
    cosines = (images * moved).sum(axis=1)
    near = [np.argsort(-(each @ each.T))[:, 1:11] for each in (images, moved)]
    assert found == pytest.approx(
        {
            "image_min_cosine": cosines.min(),
            "image_mean_cosine": cosines.mean(),
            "text_min_cosine": 1,
            "text_mean_cosine": 1,
            "neighbour_overlap": np.mean([len({*a} & {*b}) for a, b in zip(*near, strict=True)])
            / 10,
        },
        abs=1e-6,
    )


def test_parity_never_compares_a_cached_vector_with_itself(world):
    world.shop()
    (world.folder / "dice.py").write_text(
        "import numpy as np\n"
        "class Dice:\n"
        "    fingerprint = 'same'\n"
        "    def embed_images(self, images): return np.random.normal(size=(len(images), 8))\n"
    )
    models = dict.fromkeys(["a", "b"], "../dice.py:Dice")
    for _ in ("cold", "warm"):
        assert world.values("parity", models=models, reference="b")["image_min_cosine"] < 0.9


def test_neighbours_cannot_disagree_among_few_images(world):
    options = {"models": {"a": model(), "b": model()}, "reference": "b"}
    message = world.shop(9).error("parity", expect={"neighbour_overlap": {"min": 0.9}}, **options)
    assert "cannot fail" in message


def test_parity_blames_the_tower_that_strayed(world):
    world.shop().vectors(world.images, world.texts | {"caption 7": np.ones(16)}, "new.json")
    models = {"new": model(table="new.json"), "old": model()}
    case = world.case(
        "parity", models=models, reference="old", expect={"text_min_cosine": {"min": 0.99}}
    )
    assert case.headline == "text_min_cosine"
    assert "furthest texts: 'caption 7'" in case.message
