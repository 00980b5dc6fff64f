"""prompt_gap, centroid_gap and score."""

import shutil

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from tests.world import unit

PROMPTS = {"coat": ["coat", "a photo of a coat."], "boot": ["boot"]}


@pytest.fixture
def two(world):
    return world.shop(classes=("boot", "coat"))


def prompt_direction(world):
    return np.mean([world.texts[text] for text in PROMPTS["coat"]], axis=0) - world.texts["boot"]


def separation(scores, truth):
    a, b = scores[truth == 1], scores[truth == 0]
    return {
        "gap": a.mean() - b.mean(),
        "auc": roc_auc_score(truth, scores),
        "cohens_d": stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b)),
        "overlap": 1 - stats.ks_2samp(a, b).statistic,
    }


def test_prompt_gap(two):
    direction = prompt_direction(two)
    expected = separation(two.images @ direction, two.classes)
    expected["unit_gap"] = expected["gap"] / np.linalg.norm(direction)
    assert two.values("prompt_gap", positive="coat", prompts=PROMPTS) == pytest.approx(
        expected, abs=1e-5
    )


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


def test_labels_must_fit(two):
    assert "did you mean 'coat'" in two.error("prompt_gap", positive="coats", prompts=PROMPTS)
    assert "one list for each" in two.error(
        "prompt_gap", positive="coat", prompts={"coat": ["coat"]}
    )
    same = {"coat": ["coat"], "boot": ["coat"]}
    assert "one vector" in two.error("prompt_gap", positive="coat", prompts=same)
    assert "keep two" in two.shop().error("prompt_gap", positive="coat", prompts=PROMPTS)


def test_a_frozen_axis_fails_under_a_model_that_a_refitted_one_survives(two):
    assert two.values("centroid_gap", positive="coat")["auc"] > 0.85
    shutil.copy("results/latest/axes/it.toy.json", "axis.json")
    frozen = {"axis": "../axis.json", "positive": "coat"}
    assert two.values("score", **frozen)["accuracy"] > 0.85
    two.vectors(-two.images)
    assert two.values("centroid_gap", positive="coat")["auc"] > 0.85
    assert two.values("score", **frozen)["auc"] < 0.15


def test_score_with_prompts_or_a_head(two):
    poles = {"high": PROMPTS["coat"], "low": PROMPTS["boot"]}
    expected = stats.spearmanr(two.images @ prompt_direction(two), two.prices).statistic
    assert two.values("score", prompts=poles, target="price") == pytest.approx(
        {"spearman": expected}
    )
    (two.folder / "head.py").write_text(
        "def price(vectors): return 150 + 300 * vectors[:, :1]\n"
        "def broken(vectors): return vectors[:, 0] * float('nan')\n"
    )
    found = two.values("score", head="../head.py:price", target="price")
    assert found["mae"] == pytest.approx(
        mean_absolute_error(two.prices, 150 + 300 * two.images[:, 0]), rel=1e-5
    )
    assert "0.png" in two.error("score", head="../head.py:broken", target="price")
