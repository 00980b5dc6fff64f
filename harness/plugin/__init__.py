"""pytest's hooks. Every pytest run in the environment loads this, so it imports only pytest.

PYTEST_DONT_REWRITE: the command imports it before pytest starts, which would warn.
"""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from harness.plugin.options import OPTIONS

if TYPE_CHECKING:
    from harness.plugin.session import SuiteSession

SUFFIXES = (".yaml", ".yml")
_SESSION: "pytest.StashKey[SuiteSession]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clipcheck")
    for name, settings in OPTIONS.items():
        group.addoption(f"--clipcheck-{name}", **settings)
    group.addoption(
        "--clipcheck-only",
        action="store_true",
        help="collect only suites, and any YAML in the given paths, as `clipcheck run` does",
    )
    parser.addini(
        "clipcheck_suites",
        "patterns for the paths of suites, matched at their end; * also matches /",
        type="args",
        default=["suites/*.yaml", "suites/*.yml", "*.suite.yaml", "*.suite.yml"],
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "clipcheck: a case of a YAML suite; its kind marks it too")


def _session(config: pytest.Config) -> "SuiteSession":
    """It starts when the first suite is met, so that a run with none touches nothing."""
    if _SESSION not in config.stash:
        from harness.plugin.session import SuiteSession

        config.stash[_SESSION] = SuiteSession(config)
        config.pluginmanager.register(config.stash[_SESSION], "clipcheck-session")
    return config.stash[_SESSION]


def _is_suite(path: Path, session: pytest.Session) -> bool:
    config = session.config
    # A folder called suites counts only from the project's root down.
    inside = path.is_relative_to(config.rootpath)
    name = (path.relative_to(config.rootpath.parent) if inside else path).as_posix()
    if any(fnmatch(f"/{name}", f"*/{pattern}") for pattern in config.getini("clipcheck_suites")):
        return True
    here = config.invocation_params.dir
    given = any(session.isinitpath(each) for each in (path, *path.parents) if each != here)
    return given and config.getoption("clipcheck_only")


@pytest.hookimpl(trylast=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Unit tests are not suites, and pytest would be slow to walk a folder of photos."""
    if not config.getoption("clipcheck_only"):
        return None
    walk = (name for _, _, names in os.walk(collection_path) for name in names)
    names = walk if collection_path.is_dir() else [collection_path.name]
    return None if any(name.lower().endswith(SUFFIXES) for name in names) else True


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() in SUFFIXES and _is_suite(file_path, parent.session):
        return _session(parent.config).collector(file_path, parent)
    return None


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """xdist's controller collects nothing, so its workers say which suites they met."""
    if manifest := getattr(node, "workeroutput", {}).get("clipcheck"):
        _session(node.config).adopt(manifest)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config) -> None:
    from harness.plugin.results import Results

    Results.of(config)


@pytest.fixture(scope="session")
def clipcheck_model(request: pytest.FixtureRequest) -> Iterator[Any]:
    """Makes a cached encoder from a hub id, a folder or a model's keys, as `harness.Model` does."""
    from harness.runner.api import Model

    models: dict[str, Model] = {}

    def model(id: str | None = None, **keys: Any) -> Model:
        cache = not request.config.getoption("clipcheck_no_cache")
        key = repr((id, sorted(keys.items())))
        if key not in models:
            models[key] = Model(id, cache=cache, **keys)
        return models[key]

    yield model
    for each in models.values():
        each.close()
