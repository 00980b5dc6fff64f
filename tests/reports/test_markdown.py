import pytest

from harness.records.exhibits import Gallery, Photo, Table
from harness.records.run import Check, SuiteRecord
from harness.reports.document import document
from harness.reports.markdown import markdown_page, table_markdown
from harness.reports.pictures import Pictures
from tests.reports import runs
from tests.reports.hostile import on_github


def markdown(run):
    return markdown_page(document(run, Pictures(run.thumbnails)))


def assert_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.partition(part)[2]


@pytest.mark.parametrize(
    ("run", "verdict"),
    [
        (runs.run(runs.case()), "✅ **Passed.** 1 case: 1 passed."),
        (runs.run(runs.case(status="measured")), "**Measured.** 1 case: 1 measured with no check."),
        (runs.run(runs.case(status="skipped"), passed=False), "**Failed.** 1 case: 1 skipped."),
        (runs.run(runs.case(status="error"), passed=True), "**Failed.** 1 case: 1 error."),
        (runs.run(runs.case(), complete=False, passed=True), "**Incomplete.** The run has not"),
        (
            runs.run(runs.failed_case(), deselected=["a"], not_reached=["b", "c"]),
            "**Failed.** 4 cases: 1 failed, 2 never reached, 1 deselected.",
        ),
    ],
)
def test_the_verdict_comes_first(run, verdict):
    assert verdict in markdown(run).splitlines()[2]


def test_the_order_of_a_report():
    passed = runs.case(summary="It knows them.", notes=["2 captions cut"], options={"seed": 42})
    run = runs.run(runs.failed_case(), passed, problems=["stopped early"], deselected=["x[y]"])
    assert_in_order(
        " ".join(on_github(markdown(run)).text.split()),
        *("Product photos", "Failed.", "stopped early", "x[y]"),
        *("Failures", "colours[siglip] at suites/shop.yaml:17", "most confused"),
        *("Results", "0.930", "0.900 to 0.950", "0.871", "0.830 to 0.900", "-0.05"),
        *("categories", "It knows them.", "2 captions cut"),
        *("colours", "Checks", "below the minimum", "Baseline", "0.921"),
        *("To repeat", "clipcheck run", "Acme 9000", "torch 2.13.0", "7fd15f0", "0a1b2c3d"),
        "seed: 42",
    )


def test_models_stand_side_by_side():
    cases = [runs.case(), runs.case(model="dino", value=0.8), runs.failed_case(model="dino")]
    rows = [line.split(" | ") for line in markdown(runs.run(*cases)).splitlines() if "| " in line]
    assert rows[0] == ["| Experiment", "siglip", "dino |"]
    assert "0.930" in rows[2][1]
    assert "0.800" in rows[2][2]
    assert rows[3][1] == ""
    assert "from baseline" in rows[3][2]


def test_every_link_has_its_own_anchor_across_suites():
    cases = [
        runs.failed_case(name, suite=path) for path in ("a", "b") for name in ("x", "犬", "猫")
    ]
    run = runs.run(*cases)
    run.suites = [SuiteRecord(path="a", title="First"), SuiteRecord(path="b")]
    page = on_github(markdown(run))
    assert len(set(page.values("name"))) == 6
    assert set(page.values("href")) == {f"#{name}" for name in page.values("name")}
    assert_in_order(markdown(run), "## Results", "### First", "### b", "\n## First", "\n## b")


def test_cases_with_one_cause_share_an_entry():
    cases = [runs.case(name, status="error", message="no such model") for name in "abc"]
    failures = markdown(runs.run(*cases)).partition("## Results")[0]
    assert failures.count("no such model") == 1
    assert "a[siglip], b[siglip], c[siglip]" in on_github(failures).text


def test_long_tables_and_galleries_are_folded_and_lose_nothing():
    table = Table(title="Slices", columns=["name"], rows=[[f"row{i}."] for i in range(40)])
    rows = [(f"query{i}.", [Photo(name="a", thumbnail="boot")] * 6) for i in range(8)]
    page = markdown(runs.run(runs.case(exhibits=[table, Gallery(title="Hits", rows=rows)])))
    assert_in_order(page, "<summary>Slices (40 rows)", "row39.", "query2.", "<details>", "query7.")
    assert on_github(page).tags.count("img") == 48


def test_a_faulty_chart_costs_only_itself():
    faulty = runs.bars().model_copy(update={"values": [1.0, 2.0, 3.0]})
    page = markdown(runs.run(runs.case(exhibits=[faulty, runs.bars()])))
    assert_in_order(page, "could not be drawn", "<img")


def test_a_table_alone():
    table = Table(title="t", columns=["metric", "n"], rows=[["svm@0.1", 1200], ["a_b", None]])
    assert table_markdown(table) == "| metric | n |\n| --- | --: |\n| svm@0.1 | 1,200 |\n| a_b |  |"


def test_a_model_is_listed_once_with_all_that_is_known_of_it():
    early, late = runs.case("a"), runs.case("b")
    late.models[0].path = "images: tuned; texts: stock"
    closing = markdown(runs.run(early, late, early)).partition("## To repeat")[2]
    assert closing.count("acme/siglip") == 1
    assert "images: tuned; texts: stock" in closing


def test_a_long_failure_is_told_briefly_at_the_top():
    message = "\n".join(f"m{i} fell\n  worse on {i}.jpg" for i in range(4))
    check = Check(type="metric", status="failed", message=message)
    page = markdown(runs.run(runs.failed_case(message=message, checks=[check])))
    top, _, rest = page.partition("## Results")
    assert "m3 fell" in top
    assert "3.jpg" not in top
    assert "3.jpg" in rest
