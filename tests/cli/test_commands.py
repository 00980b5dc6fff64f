import csv
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from harness.storage.store import Store
from tests.world import model

TOY = "table_model.py:TableModel"


def labelled_folder(world, name="my photos"):
    for row, label in enumerate(world.shop(18).labels):
        Path(name, label).mkdir(parents=True, exist_ok=True)
        shutil.copy(f"photos/{row}.png", Path(name, label))
    return name


def test_three_commands_make_a_folder_a_gate(world):
    assert world.command("init", labelled_folder(world), "--model", TOY) == 0
    Path("test_unrelated.py").write_text("def test_it(): assert False")
    assert world.command("run") == 0
    assert world.command("run", "--update-baseline") == 0
    assert world.command("run", "--strict") == 0
    assert set(world.statuses().items()) == {
        (f"{name}[main]", "passed") for name in ("labels", "probe", "audit")
    }
    assert world.report()["environment"]["command"] == "clipcheck run --strict"
    world.vectors(-world.images, world.texts)
    assert world.command("run") == 1


@pytest.mark.parametrize(
    ("keep", "kinds"),
    [
        (True, {"zero_shot", "linear_probe", "search", "data_audit"}),
        (False, {"robustness", "data_audit"}),
    ],
)
def test_init_fits_a_table_or_bare_photos(world, keep, kinds):
    world.shop(18)
    if not keep:
        Path("photos/table.csv").unlink()
    assert world.command("init", "photos", "--model", TOY) == 0
    assert world.command("run") == 0
    assert {case["kind"] for case in world.report()["cases"]} == kinds


def test_init_never_overwrites(world):
    Path("suites/photos.yaml").write_text("mine")
    assert world.shop(6).command("init", "photos") == 2
    assert Path("suites/photos.yaml").read_text() == "mine"


def test_run_takes_any_yaml_and_passes_the_rest_to_pytest(world):
    world.shop().write({"one": {"kind": "zero_shot"}, "two": {"kind": "search"}})
    Path("checks/deep").mkdir(parents=True)
    text = world.suite.read_text().replace("../", "../../")
    Path("checks/deep/any.yml").write_text(text)
    for path in ("checks/deep/any.yml", "checks"):
        assert world.command("run", path, "-k", "two", "--results", "out", "-W", "error") == 0
        assert [case["experiment"] for case in world.report("out")["cases"]] == ["two"]


def test_validate_lists_every_problem_without_a_model(world, capsys):
    world.shop().write(
        {
            "fine": {"kind": "zero_shot"},
            "column": {"kind": "regression", "target": "prize"},
            "label": {"kind": "centroid_gap", "positive": "boots"},
        },
        {"toy": "some/model-that-is-never-fetched", "lost": "../lost.py:make"},
        {"empty": {"folder": "nowhere"}},
    )
    Path("photos/3.png").write_text("no image")
    Path("suites/typo.yaml").write_text("modles: {}")
    assert world.command("validate") == 2
    output = capsys.readouterr().out
    for words in ("lost.py does not exist", "3.png", "'empty'", "'price'?", "'boot'?", "'models'?"):
        assert words in output
    world.shop().write({"fine": {"kind": "zero_shot"}}, {"toy": "some/model"})
    assert world.command("validate", world.suite) == 0


@pytest.fixture
def three(world):
    world.shop()
    clean = world.images
    world.vectors(np.vstack([-clean[:20], clean[20:]]), world.texts, "bad.json")
    world.vectors(clean + 1e-4, world.texts, "near.json")
    models = {"old": model(), "bad": model(table="bad.json"), "near": model(table="near.json")}
    world.write({"names": {"kind": "zero_shot"}, "finds": {"kind": "search"}}, models)
    world.run()
    return world


def test_compare_two_models_of_one_run(three, capsys):
    assert three.command("compare", "results:old", "results:bad", "--markdown", "diff.md") == 1
    assert "clearly worse: names top1" in capsys.readouterr().out
    assert "| worse |" in Path("diff.md").read_text()
    assert three.command("compare", "results/latest:bad", "results/latest/report.json:old") == 0
    assert three.command("compare", "results:old", "results:near") == 0
    assert three.command("compare", "results:old", "results:olds") == 2


def test_compare_two_runs(three, capsys):
    shutil.copytree("results/latest", "before")
    assert three.command("compare", "before", "results") == 0
    Path("near.json").unlink()
    three.run()
    assert three.command("compare", "before", "results") == 1
    assert "names[near] could not be measured" in capsys.readouterr().out
    three.write({"other": {"kind": "zero_shot"}})
    three.run()
    assert three.command("compare", "before", "results") == 2


def test_compare_corrects_for_the_number_of_tests(three):
    from harness.runner.comparing import Side, compare_runs

    found = compare_runs(Side.named("results:old"), Side.named("results:bad")).differences
    tested = [each for each in found if each.adjusted is not None]
    best = min(tested, key=lambda each: each.change.p_value)
    assert best.adjusted / best.change.p_value == pytest.approx(len(tested))


def test_report_renders_again_and_publishes_without_photos(project):
    project.shop().case("zero_shot")
    before = Path("results/latest/report.md").read_bytes()
    Path("results/latest/report.md").unlink()
    assert project.command("report") == 0
    assert Path("results/latest/report.md").read_bytes() == before
    assert project.command("report", "--publish", "site") == 0
    assert project.report()["thumbnails"]
    assert not json.loads(Path("site/report.json").read_text())["thumbnails"]


def test_score_applies_a_saved_axis(world, capsys):
    world.shop(classes=("boot", "coat"))
    world.case("prompt_gap", positive="coat", prompts={"boot": ["boot"], "coat": ["coat"]})
    assert world.command("score", "results/latest/axes/it.toy.json", "photos") == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    scores = world.images @ (world.texts["coat"] - world.texts["boot"])
    assert [row["image"] for row in rows] == [f"{row}.png" for row in np.argsort(-scores)]
    assert [float(row["score"]) for row in rows] == pytest.approx(sorted(scores)[::-1], abs=1e-5)
    assert (rows[0]["label"], rows[-1]["label"]) == ("coat", "boot")


def test_score_refuses_a_model_that_changed(world, capsys):
    world.shop().case("regression", target="price", log=True)
    with Path("table_model.py").open("a") as file:
        file.write("TableModel.fingerprint = 'new'\n")
    axis = "results/latest/axes/it.toy.json"
    assert world.command("score", axis, "photos") == 2
    assert "has changed" in capsys.readouterr().err
    assert world.command("score", axis, "photos", "--model", TOY, "-o", "prices.csv") == 0
    assert len(Path("prices.csv").read_text().splitlines()) == 61


def test_cache_shows_and_prunes(world, capsys):
    world.shop().case("zero_shot")
    assert world.command("cache") == 0
    assert "in all" in capsys.readouterr().out
    Store("test").put_many({"key": b"value"})
    for days, left in (("30", 1), ("0", 0)):
        assert world.command("cache", "prune", "--days", days) == 0
        assert len(list(Store("test").get_many(["key"]))) == left


def test_demo_runs_the_quickstart_from_any_folder(world, capsys):
    assert world.command("demo", "--collect-only", "-q") == 0
    assert capsys.readouterr().out.count("suites/quickstart.yaml::") == 10


def test_workers_run_no_unit_test_in_place_of_a_suite(world):
    Path("test_unit.py").write_text("def test_it(): pass")
    assert world.command("run", "-n", "1") == 5


def test_python_and_the_command_find_one_baseline(world):
    Path("inner").mkdir()
    Path("pytest.ini").touch()
    world.shop().write({"names": {"kind": "zero_shot"}}, baseline=True)
    os.chdir("inner")
    world.suite = ".." / world.suite
    assert world.command("run", world.suite, "--update-baseline") == 0
    assert (world.run().cases[0].suite, world.run().cases[0].status) == (
        "suites/shop.yaml",
        "passed",
    )


def test_compare_is_not_green_without_having_compared(world, capsys):
    experiments = {"pairs": {"kind": "pair_similarity"}, "names": {"kind": "zero_shot"}}
    world.shop().write(experiments)
    world.run(results=Path("before"))
    world.write(experiments, {"toy": model(scale=None)})
    world.run()
    assert world.command("compare", "before", "results") == 1
    world.write(
        experiments | {"pairs": {"kind": "pair_similarity", "expect": {"dimension": {"max": 1}}}}
    )
    world.command("run", "-x")
    assert world.command("compare", "before", "results") == 1
    assert "never reached" in capsys.readouterr().out
    world.shop(4).case("pair_similarity")
    assert world.command("compare", "results", "results") == 2


def test_the_report_marks_the_best_model(three):
    assert three.command("report") == 0
    lines = Path("results/latest/report.md").read_text().splitlines()
    row = next(line for line in lines if line.startswith("| [names"))
    assert ["**" in cell for cell in row.split("|")[2:5]] == [True, False, True]


def test_likely_slips_lead_to_their_fix(world, capsys):
    world.shop().write({"it": {"kind": "zero_shot", "expect": {"top1": {"min": 90}}}})
    assert world.command("validate") == 2
    with pytest.raises(SystemExit):
        world.command("run", "--update-baselines")
    assert world.command("compare", "a", "b") == 2
    output = "".join(capsys.readouterr())
    for words in ("top1 lies from 0 to 1", "did you mean --update-baseline?", "results:a"):
        assert words in output
