import shutil

import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error

from tests.experiments.kinds.making import PROMPTS, prompt_direction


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
