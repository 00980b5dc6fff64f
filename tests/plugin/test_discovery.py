import shutil
from pathlib import Path

import pytest

from tests.world import BAD, GOOD


def test_which_files_are_suites(world, run):
    world.write({"good": GOOD})
    Path("other").mkdir()
    shutil.copy(world.suite, "other/shop.suite.yaml")
    shutil.copy(world.suite, "other/plain.yaml")
    run()
    assert {case["suite"] for case in world.report()["cases"]} == {
        "other/shop.suite.yaml",
        "suites/shop.yaml",
    }
    run("-o", "clipcheck_suites=plain.yaml")
    assert [case["suite"] for case in world.report()["cases"]] == ["other/plain.yaml"]


def beside_a_good_suite(world, folder):
    """A failing suite, two folders down."""
    world.write({"bad": BAD})
    Path(folder).mkdir(parents=True)
    Path(folder, "bad.yaml").write_text(world.suite.read_text().replace("../", f"{world.folder}/"))
    world.shop().write({"good": GOOD})


@pytest.mark.parametrize("name", ["build", "dist"])
def test_a_folder_of_suites_may_be_named_like_a_builds_output(world, run, name):
    beside_a_good_suite(world, f"suites/{name}")
    assert run("suites")[0] == 1
    assert run("suites", f"--ignore=suites/{name}")[0] == 0
    assert run("suites", f"--ignore-glob=*/{name}")[0] == 0
    Path("suites").rename("evals")
    assert world.command("run", "evals") == 1


def test_a_linked_folder_is_run(world):
    beside_a_good_suite(world, "elsewhere/more")
    Path("suites/team").mkdir()
    Path("suites/team/more").symlink_to(Path("elsewhere/more").absolute())
    assert world.command("run", "suites") == 1


def test_a_link_that_leads_nowhere_is_an_invalid_suite(world, capsys):
    world.shop().write({"good": GOOD})
    Path("suites/.#shop.yaml").symlink_to("an editor's lock")
    assert world.command("run") == 0
    Path("suites/lost.yaml").symlink_to("nowhere.yaml")
    assert world.command("run") == world.command("validate") == 2
    assert capsys.readouterr().out.count("suites/lost.yaml: No such file") >= 2
    assert world.command("run", "--ignore", "suites/lost.yaml") == 0
    assert world.command("run", world.suite) == 0


@pytest.mark.parametrize("workers", [[], ["-n", "1"]], ids=["serial", "xdist"])
def test_suites_under_a_conftest_that_skips_or_fails_are_reported(world, workers):
    beside_a_good_suite(world, "suites/team")
    Path("suites/team/conftest.py").write_text("import pytest\npytest.importorskip('nope')")
    assert world.process("run", "--strict", *workers).returncode == 1
    assert world.statuses() == {"good[toy]": "passed", "bad[toy]": "error"}
    Path("suites/team/conftest.py").write_text("import nope")
    assert world.process("run", "--continue-on-collection-errors", *workers).returncode == 1
    assert not world.report()["verdict"]["passed"]
    assert world.process("validate").returncode == 2


def test_validate_finds_what_run_does(world, capsys):
    world.shop().write({"good": GOOD})
    Path("checks").mkdir()
    Path("checks/typo.yaml").write_text("modles: {}")
    assert world.command("validate") == 0
    Path("pytest.ini").write_text("[pytest]\nclipcheck_suites = checks/*.yaml")
    assert world.command("validate") == 2
    assert "checks/typo.yaml:1:1" in capsys.readouterr().out


def test_links_that_go_in_circles_are_walked_once(world):
    world.shop().write({"good": GOOD})
    Path("data/a").mkdir(parents=True)
    Path("data/a/up").symlink_to("..")
    Path("data/latest").symlink_to("a")
    assert world.process("run").returncode == 0


def test_unit_tests_stay_green_beside_suites_that_a_conftest_skips(world):
    world.write({"good": GOOD})
    Path("test_unit.py").write_text("def test_it(): pass")
    Path("suites/conftest.py").write_text("import pytest\npytest.importorskip('nope')")
    assert world.process("-m", "not clipcheck", module="pytest").returncode == 0
    assert world.process("run").returncode != 0
