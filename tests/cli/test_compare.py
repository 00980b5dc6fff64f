import shutil
from pathlib import Path

import pytest

from tests.world import model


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
