import pytest

from harness.errors import ClipcheckError
from harness.reports.github import SUMMARY_LIMIT, annotations, append_summary
from tests.reports import runs
from tests.reports.hostile import on_github


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))


def test_the_summary_is_appended_and_has_no_pictures(tmp_path):
    file = tmp_path / "summary.md"
    file.write_text("earlier, with no line end")
    case = runs.failed_case(exhibits=[runs.gallery(), runs.bars()])
    append_summary(runs.run(case, publish_photos=True), file)
    assert file.read_text().startswith("earlier, with no line end\n\n# Product photos")
    page = on_github(file.read_text())
    assert not {"img", "a"} & set(page.tags)
    assert "taken for a coat" in page.text


@pytest.mark.parametrize("room", [0, 30, 700, 5000])
def test_the_summary_fits_beside_what_is_there(tmp_path, room):
    file = tmp_path / "summary.md"
    file.write_bytes(b"x" * (SUMMARY_LIMIT - room))
    append_summary(runs.run(runs.failed_case(), *(runs.case("寿" * n) for n in range(40))), file)
    assert file.stat().st_size <= 1024 * 1024
    added = file.read_text().lstrip("x")
    assert ("**Failed.**" in added and "does not fit" in added) == (room >= 700)


def test_a_summary_that_cannot_be_written_is_a_clear_error(tmp_path):
    with pytest.raises(ClipcheckError, match="job summary"):
        append_summary(runs.run(), tmp_path / "missing" / "summary.md")


def test_a_failure_is_annotated_at_its_check_from_the_workspace(tmp_path):
    assert annotations(runs.run(runs.case(), runs.failed_case("a,b: 5%")), tmp_path / "ml") == [
        "::error file=ml/suites/shop.yaml,line=17,title=a%2Cb%3A 5%25[siglip]"
        "::top1 is 0.871, below the minimum 0.90%0Amost confused: boot → coat (21)"
    ]


def test_errors_skips_and_invalid_suites(tmp_path):
    run = runs.run(
        runs.case("a", status="error", message="no photo", line=4),
        runs.case("b", status="skipped", message="no model", line=9),
        problems=["x.yaml:3:7: bad key\nx.yaml:5:1: bad kind", "interrupted"],
    )
    assert annotations(run, tmp_path) == [
        "::error file=x.yaml,line=3,title=Invalid suite::bad key",
        "::error file=x.yaml,line=5,title=Invalid suite::bad kind",
        "::error title=clipcheck::interrupted",
        "::error file=suites/shop.yaml,line=4,title=a[siglip]::no photo",
        "::warning file=suites/shop.yaml,line=9,title=b[siglip] was skipped::no model",
    ]


def test_a_suite_outside_the_workspace_has_no_place(tmp_path):
    (command,) = annotations(runs.run(runs.failed_case()), tmp_path.parent)
    assert command.startswith("::error title=colours[siglip]::")


def test_failures_beyond_what_github_shows_are_counted(tmp_path):
    commands = annotations(runs.run(*(runs.failed_case(f"e{i}") for i in range(25))), tmp_path)
    assert len(commands) == 10
    assert "16 more" in commands[-1]


def test_only_a_green_run_is_silent(tmp_path):
    assert annotations(runs.run(runs.case()), tmp_path) == []
    assert "not finished" in annotations(runs.run(runs.case(), complete=False), tmp_path)[0]
