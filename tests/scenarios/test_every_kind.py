import pytest

from harness.experiments.registry import BUILT_IN
from tests.world import model

PROMPTS = {"boot": ["boot"], "coat": ["coat"]}
OPTIONS = {
    "prompt_gap": {"positive": "coat", "prompts": PROMPTS},
    "centroid_gap": {"positive": "coat", "prompts": PROMPTS},
    "score": {"positive": "coat", "prompts": {"high": ["coat"], "low": ["boot"]}},
    "data_efficiency": {"repeats": 2, "fractions": [0.5, 1]},
    "regression": {"target": "price"},
    "robustness": {"perturbations": ["blur"], "strengths": [1]},
    "parity": {"reference": "other"},
    "throughput": {"rounds": 3, "items": 4},
}


def write(world, kinds, **more):
    experiments = {
        kind: {"kind": kind, "models": ["toy"], **OPTIONS.get(kind, {}), **more} for kind in kinds
    }
    world.write(experiments, {"toy": model(), "other": model(scale=20)})


@pytest.mark.parametrize("kind", BUILT_IN)
def test_its_gate_can_pass_and_can_fail(world, kind):
    write(world.shop(classes=("boot", "coat")), [kind])
    (case,) = world.run().cases
    assert case.status == "measured", case.message
    value = case.metrics[case.headline].value
    wrong = {"max": value / 1000} if value else {"min": 1}
    write(world, [kind], expect={case.headline: wrong})
    assert world.run().cases[0].status == "failed"
    right = {"min": value / (1000 if kind == "throughput" else 2)} if value else {"max": 0}
    write(world, [kind], expect={case.headline: right})
    assert world.run().cases[0].status == "passed"


def test_each_has_a_figure_a_baseline_and_deltas(project):
    quality = [kind for kind in BUILT_IN if kind != "throughput"]
    write(project.shop(classes=("boot", "coat")), quality, reference="other")
    assert project.run(update_baseline=True).verdict.passed
    for case in project.run().cases:
        assert case.status == "passed", case.message
        assert {"metric", "vectors"} <= {check.type for check in case.checks}
        assert any(exhibit.type not in ("table", "gallery") for exhibit in case.exhibits)
        assert case.kind == "parity" or case.metrics[f"{case.headline}_delta"].value == 0
