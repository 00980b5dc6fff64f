"""Which files are suites. None that the user meant to run may be passed over in silence."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

_SUFFIXES = (".yaml", ".yml")


def is_suite(path: Path, session: pytest.Session) -> bool:
    if path.suffix.lower() not in _SUFFIXES:
        return False
    config = session.config
    here = config.invocation_params.dir
    given = any(session.isinitpath(each) for each in (path, *path.parents) if each != here)
    return _fits_a_pattern(path, config) or (given and config.getoption("clipcheck_only"))


@contextmanager
def entering_suites(path: Path, config: pytest.Config) -> Iterator[None]:
    """pytest takes a folder called build or dist for a build's output. Among suites it is none."""
    avoided = config.getini("norecursedirs")
    session: Any = config.pluginmanager.getplugin("session")
    entered = path.name in {"build", "dist"} & set(avoided) and is_suite(path / "a.yaml", session)
    if entered := entered and any(_yaml_under(path)):
        avoided.remove(path.name)
    try:
        yield
    finally:
        if entered:
            avoided.append(path.name)


def holds_yaml(path: Path) -> bool:
    return any(_yaml_under(path)) if path.is_dir() else path.suffix.lower() in _SUFFIXES


def suites_missed(folder: pytest.Directory, report: pytest.CollectReport) -> list[Path]:
    """Those under a conftest.py that failed or skipped, and links that lead nowhere."""
    paths: Iterable[Path] = []
    if not report.passed:
        paths = _yaml_under(folder.path)
    elif is_suite(folder.path / "a.yaml", folder.session):
        paths = (path for path in folder.path.glob("[!.]*.y*ml") if not path.exists())

    def wanted(path: Path) -> bool:
        for each in (path, *path.parents):
            if folder.session.isinitpath(each):
                return True
            if folder.ihook.pytest_ignore_collect(collection_path=each, config=folder.config):
                break
        return False

    return [path for path in paths if is_suite(path, folder.session) and wanted(path)]


def _fits_a_pattern(path: Path, config: pytest.Config) -> bool:
    # A folder called suites counts only from the project's root down.
    inside = path.is_relative_to(config.rootpath)
    name = (path.relative_to(config.rootpath.parent) if inside else path).as_posix()
    return any(fnmatch(f"/{name}", f"*/{each}") for each in config.getini("clipcheck_suites"))


def _yaml_under(folder: Path) -> Iterator[Path]:
    seen = set()
    for parent, inner, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # Links may go in a circle.
            inner.clear()
            continue
        seen.add(real)
        yield from (Path(parent, name) for name in names if name.lower().endswith(_SUFFIXES))
