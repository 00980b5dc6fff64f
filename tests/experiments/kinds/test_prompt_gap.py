import numpy as np
import pytest

from tests.experiments.kinds.making import PROMPTS, prompt_direction, separation


def test_prompt_gap(two):
    direction = prompt_direction(two)
    expected = separation(two.images @ direction, two.classes)
    expected["unit_gap"] = expected["gap"] / np.linalg.norm(direction)
    assert two.values("prompt_gap", positive="coat", prompts=PROMPTS) == pytest.approx(
        expected, abs=1e-5
    )


def test_labels_must_fit(two):
    assert "did you mean 'coat'" in two.error("prompt_gap", positive="coats", prompts=PROMPTS)
    assert "one list for each" in two.error(
        "prompt_gap", positive="coat", prompts={"coat": ["coat"]}
    )
    same = {"coat": ["coat"], "boot": ["coat"]}
    assert "one vector" in two.error("prompt_gap", positive="coat", prompts=same)
    assert "keep two" in two.shop().error("prompt_gap", positive="coat", prompts=PROMPTS)
