from harness.records.run import DataRecord
from harness.reports.drawing.svg import svg_of
from harness.reports.tradeoff import tradeoff
from tests.reports import runs

QUALITY = [runs.case(model="a", value=0.9), runs.case(model="b", value=0.7)]
SPEEDS = [runs.timing("a", 10, tuned=True), runs.timing("b", 25)]


def test_each_model_is_a_point_and_the_tuned_path_is_named():
    chart = tradeoff([runs.timing("a", 900, experiment="t", modality="text"), *SPEEDS, *QUALITY])
    points = [(c.name, c.speed, c.quality.value, c.tuned) for c in chart.contenders]
    assert points == [("a", 10, 0.9, True), ("b", 25, 0.7, False)]
    svg = svg_of(chart, {}).decode()
    assert "a (tuned path)" in svg
    assert "b (not tuned)" in svg


def test_there_is_no_chart_without_two_models_on_both_axes():
    assert tradeoff(QUALITY) is None
    assert tradeoff(SPEEDS) is None
    assert tradeoff([*QUALITY, SPEEDS[0]]) is None
    assert tradeoff([*SPEEDS, QUALITY[0], runs.case("other", "b")]) is None


def test_quality_comes_from_the_experiment_with_most_samples():
    data = [DataRecord(name="all", samples=5000, fingerprint="f")]
    large = [runs.case("large", model, data=data) for model in "ab"]
    assert tradeoff([*QUALITY, *large, *SPEEDS]).quality_axis == "top1 in large"
