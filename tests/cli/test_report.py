import json
from pathlib import Path

from tests.world import model


def test_report_renders_again_and_publishes_without_photos(project):
    project.shop().case("zero_shot")
    before = Path("results/latest/report.md").read_bytes()
    Path("results/latest/report.md").unlink()
    assert project.command("report") == 0
    assert Path("results/latest/report.md").read_bytes() == before
    assert project.command("report", "--publish", "site") == 0
    assert project.report()["thumbnails"]
    assert not json.loads(Path("site/report.json").read_text())["thumbnails"]


def test_the_report_marks_the_best_model(three):
    assert three.command("report") == 0
    lines = Path("results/latest/report.md").read_text().splitlines()
    row = next(line for line in lines if line.startswith("| [names"))
    assert ["**" in cell for cell in row.split("|")[2:5]] == [True, False, True]


def test_the_results_show_the_difference_from_a_reference(three):
    models = {"old": model(), "bad": model(table="bad.json")}
    three.write({"names": {"kind": "zero_shot", "reference": "old"}}, models)
    delta = three.run().cases[0].metrics["top1_delta"].value
    assert three.command("report") == 0
    lines = Path("results/latest/report.md").read_text().splitlines()
    row = next(line for line in lines if line.startswith("| [names"))
    assert f"{delta:+.3f} (" in row
    assert ") from old" in row
