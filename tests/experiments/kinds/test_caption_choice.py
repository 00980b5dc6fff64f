import numpy as np
import pytest


def test_caption_choice_takes_the_hardest_negative(world):
    world.vectors(
        [[1, 0], [0, 1]], {"x": [1, 0], "y": [0, 1], "mostly x": [4, 3], "not x": [-1, 0]}
    )
    world.table(
        [0, 1], caption=["mostly x", "y"], negative=["y|x", "x"], more=["not x", "mostly x"]
    )
    found = world.values("caption_choice", negatives=["negative", "more"])
    assert found == pytest.approx({"accuracy": 0.5, "mean_margin": (-0.2 + 0.4) / 2}, abs=1e-6)


def test_winoground_scores_on_paper(world):
    # In the second pair each image prefers its own caption, but caption c prefers the other image.
    scores = [[0.5, 0.1, 0, 0], [0.1, 0.5, 0, 0], [0, 0, 0.3, 0.2], [0, 0, 0.4, 0.5]]
    images = [[*row, np.sqrt(1 - np.square(row).sum())] for row in scores]
    world.vectors(images, dict(zip("abcd", np.eye(5), strict=False)))
    world.table([0, 2, 1, 3], caption=list("acbd"), pair=["p", "q", "p", "q"])
    found = world.values("caption_choice", pairs="pair")
    assert (found["text_score"], found["image_score"], found["group_score"]) == (1, 0.5, 0.5)
