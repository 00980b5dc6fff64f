import csv
import io
from pathlib import Path

import numpy as np
import pytest

from tests.world import TOY


def test_score_applies_a_saved_axis(world, capsys):
    world.shop(classes=("boot", "coat"))
    world.case("prompt_gap", positive="coat", prompts={"boot": ["boot"], "coat": ["coat"]})
    assert world.command("score", "results/latest/axes/it.toy.json", "photos") == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    scores = world.images @ (world.texts["coat"] - world.texts["boot"])
    assert [row["image"] for row in rows] == [f"{row}.png" for row in np.argsort(-scores)]
    assert [float(row["score"]) for row in rows] == pytest.approx(sorted(scores)[::-1], abs=1e-5)
    assert (rows[0]["label"], rows[-1]["label"]) == ("coat", "boot")


@pytest.mark.parametrize("edit", ["TableModel.fingerprint = 'new'", "SIDE = 112"])
def test_score_refuses_a_model_that_changed(world, capsys, edit):
    world.shop().case("regression", target="price", log=True)
    with Path("table_model.py").open("a") as file:
        file.write(edit)
    axis = "results/latest/axes/it.toy.json"
    assert world.command("score", axis, "photos") == 2
    assert "has changed" in capsys.readouterr().err
    assert world.command("score", axis, "photos", "--model", TOY, "-o", "prices.csv") == 0
    assert len(Path("prices.csv").read_text().splitlines()) == 61
