import numpy as np
import pytest
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from tests.experiments.kinds.making import PROMPTS, prompt_direction, separation
from tests.world import unit


@pytest.mark.parametrize("split", ["grouped", "stratified", "ordered"])
def test_centroid_gap(two, split):
    every, truth = np.arange(60), two.classes
    splits = {
        "grouped": lambda: StratifiedGroupKFold(5, shuffle=True, random_state=42).split(
            every, truth, every
        ),
        "stratified": lambda: StratifiedKFold(5, shuffle=True, random_state=42).split(every, truth),
        "ordered": lambda: [(every[:48], every[48:])],
    }[split]()
    held, scores = [], []
    for train, test in splits:
        low, high = (two.images[train][truth[train] == side].mean(axis=0) for side in (0, 1))
        held += list(test)
        scores += list((two.images[test] - (low + high) / 2) @ unit(high - low))
    scores, truth, direction = np.array(scores), truth[held], prompt_direction(two)
    expected, prompts = separation(scores, truth), separation(two.images[held] @ direction, truth)
    expected |= {
        "accuracy": ((scores > 0) == truth).mean(),
        "gap_ratio": expected["gap"] / prompts["gap"],
        "unit_gap_ratio": expected["gap"] / prompts["gap"] * np.linalg.norm(direction),
        "auc_gain": expected["auc"] - prompts["auc"],
    }
    found = two.values("centroid_gap", positive="coat", prompts=PROMPTS, split=split)
    assert found == pytest.approx(expected, abs=1e-5)


def test_no_ratio_to_a_negative_prompt_gap(two):
    swapped = {"coat": ["boot"], "boot": ["coat"]}
    message = two.error(
        "centroid_gap", positive="coat", prompts=swapped, expect={"gap_ratio": {"max": 9}}
    )
    assert "gap is not positive" in message
