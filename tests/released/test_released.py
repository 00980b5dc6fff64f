"""What a released version stored must open, whole, in every later one. Never edit these files."""

import json
import lzma
from pathlib import Path

import pytest

from harness import Axis, load_suite, read_run
from harness.gate.files import BaselineFile
from harness.metrics.statistics import value_of
from harness.reports.publish import publish
from harness.runner.comparing import Side, compare_runs

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/shop.yaml"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return all(holds(*pair) for pair in zip(whole, part, strict=True))
    return whole == part


def test_the_suite_and_the_axis_open(release):
    assert len(load_suite(release / "shop.yaml").cases) == 3
    assert holds(
        Axis.read(release / "axis.json").model_dump(mode="json"),
        json.loads((release / "axis.json").read_text()),
    )


def test_the_run_opens_renders_and_compares(release, tmp_path):
    run = read_run(release / "run")
    assert holds(run.model_dump(mode="json"), json.loads((release / "run/report.json").read_text()))
    publish(run, tmp_path)
    side = Side.named(str(release / "run"))
    assert {each.change.delta for each in compare_runs(side, side).differences} == {0}


def test_the_baseline_opens_and_gives_its_own_metrics(release):
    file = BaselineFile(release, "shop.yaml")
    (packed,) = release.glob("*.xz")
    summaries, details = (
        json.loads(file.path.read_text())["cases"],
        json.loads(lzma.decompress(packed.read_bytes())),
    )
    snapshots = file.read()
    assert snapshots.keys() == summaries.keys()
    for case, stored in snapshots.items():
        assert holds(
            stored.model_dump(mode="json"), {"summary": summaries[case], "details": details[case]}
        )
        for name, formula in stored.details.formulas.items():
            assert value_of(formula, stored.details.outcomes()) == pytest.approx(
                stored.summary.metrics[name], abs=1e-5
            )
