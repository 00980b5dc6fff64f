"""pytest's hooks. Every pytest run in the environment loads this, so it imports only pytest.

PYTEST_DONT_REWRITE: the command imports it before pytest starts, which would warn.
"""

import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from harness.plugin.discovery import entering_suites, holds_yaml, is_suite, suites_missed
from harness.plugin.options import OPTIONS
from harness.plugin.results import Results, trouble_in

if TYPE_CHECKING:
    from harness.plugin.session import SuiteSession

_RESULTS = pytest.StashKey[Results]()
_SESSION: "pytest.StashKey[SuiteSession]" = pytest.StashKey()


class _NotRewritten:
    """pytest would compile a plugin's whole package anew in each run that cannot cache that."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("harness.") else None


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
    sys.meta_path.insert(0, _NotRewritten)
    config.add_cleanup(lambda: sys.meta_path.remove(_NotRewritten))
    config.stash[_RESULTS] = Results(lambda manifest: _session(config).adopt(manifest))
    config.pluginmanager.register(config.stash[_RESULTS], "clipcheck-results")
    # pytest-benchmark, which came with us, makes this in every run. It stays if it is used.
    if not (litter := Path(".benchmarks").absolute()).exists():
        config.add_cleanup(lambda: _remove_if_empty(litter))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _session(config: pytest.Config) -> "SuiteSession":
    """It starts when the first suite is met, so that a run with none touches nothing."""
    if _SESSION not in config.stash:
        from harness.plugin.session import SuiteSession

        config.stash[_SESSION] = SuiteSession(config, config.stash[_RESULTS])
        config.pluginmanager.register(config.stash[_SESSION], "clipcheck-session")
    return config.stash[_SESSION]


@pytest.hookimpl(wrapper=True)
def pytest_ignore_collect(
    collection_path: Path, config: pytest.Config
) -> Generator[None, Any, Any]:
    with entering_suites(collection_path, config):
        ignored = yield
    # Unit tests are not suites, and pytest would be slow to walk a folder of photos.
    if ignored is None and config.getoption("clipcheck_only") and not holds_yaml(collection_path):
        return True
    return ignored


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if is_suite(file_path, parent.session):
        return _session(parent.config).collector(file_path, parent)
    return None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    report = yield
    if isinstance(collector, pytest.Directory):
        for path in suites_missed(collector, report):
            _session(collector.config).miss(path, trouble_in(report))
    return report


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
