import os
from pathlib import Path


def test_run_takes_any_yaml_and_passes_the_rest_to_pytest(world):
    world.shop().write({"one": {"kind": "zero_shot"}, "two": {"kind": "search"}})
    Path("checks/deep").mkdir(parents=True)
    text = world.suite.read_text().replace("../", "../../")
    Path("checks/deep/any.yml").write_text(text)
    for path in ("checks/deep/any.yml", "checks"):
        assert world.command("run", path, "-k", "two", "--results", "out", "-W", "error") == 0
        assert [case["experiment"] for case in world.report("out")["cases"]] == ["two"]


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
