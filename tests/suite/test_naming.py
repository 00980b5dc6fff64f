from pathlib import Path

import pytest

from harness import load_suite
from tests.world import GOOD


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "", "inner/pyproject.toml": "[project]"},
        {"pytest.ini": "", "inner/pyproject.toml": "[tool.pytest.ini_options]"},
        {"pyproject.toml": "[project]"},
        {"tox.ini": "[pytest]", "inner/setup.cfg": "[metadata]"},
    ],
)
def test_python_names_a_suite_as_pytest_does(world, monkeypatch, capsys, files):
    world.write({"good": GOOD})
    Path("inner").mkdir()
    Path("suites").rename("inner/suites")
    for name, text in files.items():
        Path(name).write_text(text)
    monkeypatch.chdir("inner")
    world.command("run", "suites", "--collect-only", "-q")
    assert capsys.readouterr().out.startswith(f"{load_suite(world.suite).name}::good[toy]")
