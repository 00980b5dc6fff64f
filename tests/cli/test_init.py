import shutil
from pathlib import Path

import pytest

from tests.world import TOY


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
        (True, {"zero_shot", "linear_probe", "regression", "search", "data_audit"}),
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


def test_init_predicts_quantities_and_names_the_tables_that_it_left(world, capsys):
    others = dict.fromkeys(["listing_id", "productId", "Unnamed: 0", "width"], range(30))
    world.shop(30).table(range(30), **others, **{"Price (€)": world.prices})
    shutil.copy("photos/table.csv", "photos/table_old.csv")
    assert world.command("init", "photos", "--model", TOY) == 0
    assert "could also be table_old.csv" in capsys.readouterr().out
    assert world.command("run") == 0
    (options,) = [c["options"] for c in world.report()["cases"] if c["kind"] == "regression"]
    assert (options["target"], options["log"]) == ("Price (€)", True)
