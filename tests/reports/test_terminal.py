from rich.cells import cell_len

from harness.records.exhibits import Table
from harness.reports.terminal import inert, summary, table_text
from tests.reports import runs


def test_the_summary():
    run = runs.run(runs.case(), runs.failed_case(), notes=["1 baseline stored"])
    assert summary(run, 80, colour=False).splitlines() == [
        "case                status  metric  value  95% interval     change",
        "categories[siglip]  passed  top1    0.930  0.900 to 0.950",
        "colours[siglip]     failed  top1    0.871  0.830 to 0.900  -0.0500",
        "",
        "1 baseline stored",
        "Failed. 2 cases: 1 failed, 1 passed.",
    ]


def test_long_names_fit_80_columns_and_leave_the_numbers_whole():
    text = summary(runs.run(runs.failed_case("寿司_" * 20), runs.timing("m", 9.5)), 80, False)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert text.count("寿") == 20
    for whole in "measured", "0.871", "-0.0500":
        assert whole in text


def test_gaps_and_then_intervals_give_way_before_a_name_is_broken():
    run = runs.run(runs.failed_case())
    assert "colours[siglip] failed top1   0.871 0.830 to 0.900 -0.0500" in summary(run, 58, False)
    assert "colours[siglip]  failed  top1    0.871  -0.0500" in summary(run, 57, False)


def test_only_a_finished_run_is_green(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;32mPassed." in summary(runs.run(runs.case()), 80, colour=True)
    assert "\x1b[1;33mIncomplete." in summary(runs.run(runs.case(), complete=False), 80, True)


def test_each_suite_is_named_when_there_are_several():
    lines = summary(runs.run(runs.case(), runs.case(suite="b.yaml")), 80, False).splitlines()
    assert [line for line in lines if line.endswith(".yaml")] == [runs.SUITE, "b.yaml"]


def test_a_table():
    table = Table(title="Cache", columns=["part", "MB"], rows=[["vectors", 1200], ["x", None]])
    assert table_text(table, 80) == "Cache\npart        MB\nvectors  1,200\nx"


def test_a_node_id_is_left_alone():
    assert inert("suites/a.yaml::b[c]\n  ::error::x") == "suites/a.yaml::b[c]\n  \\::error::x"
