"""Which files are suites. None that the user meant to run may be passed over in silence."""

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

import pytest

_SUFFIXES = (".yaml", ".yml")


def is_suite(path: Path, session: pytest.Session) -> bool:
    if path.suffix.lower() not in _SUFFIXES:
        return False
    config = session.config
    here = config.invocation_params.dir
    given = any(session.isinitpath(each) for each in (path, *path.parents) if each != here)
    return _fits_a_pattern(path, config) or (given and config.getoption("clipcheck_only"))


def is_ignored(path: Path, config: pytest.Config, by_pytest: bool | None) -> bool | None:
    if by_pytest and path.name in ("build", "dist"):  # Among suites, these are no build's output.
        asked = [Path(each).absolute() for each in config.getoption("ignore") or []]
        return path in asked or not _fits_a_pattern(path / "a.yaml", config)
    if by_pytest is not None or not config.getoption("clipcheck_only"):
        return by_pytest
    # Unit tests are not suites, and pytest would be slow to walk a folder of photos.
    holds_yaml = any(_yaml_under(path)) if path.is_dir() else path.suffix.lower() in _SUFFIXES
    return None if holds_yaml else True


def suites_missed(folder: pytest.Directory, report: pytest.CollectReport) -> list[Path]:
    """Those under a conftest.py that failed or skipped, and links that lead nowhere."""
    paths: Iterable[Path] = []
    if not report.passed:
        paths = _yaml_under(folder.path)
    elif is_suite(folder.path / "a.yaml", folder.session):
        paths = (path for path in folder.path.glob("[!.]*.y*ml") if not path.exists())
    return [path for path in paths if is_suite(path, folder.session)]


def _fits_a_pattern(path: Path, config: pytest.Config) -> bool:
    # A folder called suites counts only from the project's root down.
    inside = path.is_relative_to(config.rootpath)
    name = (path.relative_to(config.rootpath.parent) if inside else path).as_posix()
    return any(fnmatch(f"/{name}", f"*/{each}") for each in config.getini("clipcheck_suites"))


def _yaml_under(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder, followlinks=True):
        yield from (Path(parent, name) for name in names if name.lower().endswith(_SUFFIXES))
