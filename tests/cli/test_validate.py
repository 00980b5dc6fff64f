from pathlib import Path

import pytest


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


def test_likely_slips_lead_to_their_fix(world, capsys):
    world.shop().write({"it": {"kind": "zero_shot", "expect": {"top1": {"min": 90}}}})
    assert world.command("validate") == 2
    with pytest.raises(SystemExit):
        world.command("run", "--update-baselines")
    assert world.command("compare", "a", "b") == 2
    output = "".join(capsys.readouterr())
    for words in ("top1 lies from 0 to 1", "did you mean --update-baseline?", "results:a"):
        assert words in output


@pytest.mark.parametrize(
    ("cell", "keys", "hint"),
    [
        ("a", {"table": "t.csv"}, 'write `image: "all/{COLUMN}.png"`'),
        ("a.png", {"table": "t.csv"}, 'write `image: "all/{COLUMN}"`'),
        ("Total", {"table": "t.csv"}, "Total\nthe first is in row 1 of the data"),
        ("all/a.png", {}, "t.csv. To read a table, name it with `table:`"),
    ],
)
def test_a_table_that_misses_its_photos_leads_to_the_fix(world, capsys, cell, keys, hint):
    Path("photos/all").mkdir()
    world.table([1], image=["all/a.png"])
    Path("photos/table.csv").unlink()
    Path("photos/t.csv").write_text(f"image,price\n{cell},3\n")
    datasets = {"shop": {"folder": "../photos", **keys}}
    world.write({"it": {"kind": "regression", "target": "price"}}, datasets=datasets)
    assert world.command("validate") == 2
    assert hint in capsys.readouterr().out


def test_a_threshold_that_points_the_wrong_way_is_pointed_out(world, capsys):
    for key, doubted in (("min", True), ("max", False)):
        expect = {"mae": {key: 5}}
        world.shop().write({"it": {"kind": "regression", "target": "price", "expect": expect}})
        assert world.command("validate") == 0
        for output in (capsys.readouterr().out, "".join(world.run().verdict.notes)):
            assert ("lower mae is better, but it has no `max`" in output) == doubted
