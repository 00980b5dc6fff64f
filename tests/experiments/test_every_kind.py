import pytest

from harness.experiments.registry import BUILT_IN, kinds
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


PACKAGE = """
from harness.experiments.base import Declared, Experiment
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import outcomes_of
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula
from harness.records.exhibits import Bars

class Upward(Experiment):
    METRICS = {"upward": Declared("The share of vectors that point up")}
    def measure(self, lab):
        outcomes = outcomes_of(lab.samples, {"up": lab.images()[:, 0] > 0})
        metrics = estimate(outcomes, {"upward": formula("rate", "up")})
        bars = Bars(title="Which way is up", axis="Share", labels=["up"], values=[0.5])
        return Measurement(outcomes, metrics, "upward", "Some point up.", [bars])
"""


def test_a_kind_of_another_package_is_found_and_reported(project, monkeypatch, request):
    site = project.shop().folder / "site"
    (info := site / "upward-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: upward\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[clipcheck.kinds]\nupward = upward_kind:Upward\n")
    (site / "upward_kind.py").write_text(PACKAGE)
    monkeypatch.syspath_prepend(site)
    kinds.cache_clear()
    request.addfinalizer(kinds.cache_clear)
    case = project.case("upward", expect={"upward": {"min": 0.5}})
    assert case.metrics["upward"].value == (project.images[:, 0] > 0).mean()
    for name in ("report.md", "report.html"):
        assert "Which way is up" in (project.folder / "results/latest" / name).read_text()
