"""One pytest run that has met a suite."""

import os
import shlex
from collections.abc import Generator
from contextlib import nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import pytest

from harness.errors import ClipcheckError, SuiteError
from harness.experiments.registry import kinds
from harness.plugin.items import CaseItem, SuiteFile
from harness.plugin.results import Results
from harness.plugin.timed_turns import turn
from harness.records.run import RunRecord
from harness.reports import github, terminal
from harness.runner.cases import CaseRunner
from harness.runner.recording import mark_incomplete, record_run
from harness.runner.result import CaseResult
from harness.runner.scrubbing import scrubbed
from harness.runner.settings import Settings
from harness.suite.cases import Suite
from harness.suite.load import load_suite
from harness.suite.naming import root_for, suite_name

_ONLY_LOOKING = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")


class SuiteSession:
    def __init__(self, config: pytest.Config, reported: Results) -> None:
        self.config, self._reported = config, reported
        option = config.option
        self._settings = Settings(
            results=config.invocation_params.dir / (option.clipcheck_results or "results"),
            update_baseline=option.clipcheck_update_baseline,
            accept_regression=option.clipcheck_accept_regression,
            cache=not option.clipcheck_no_cache,
            strict=option.clipcheck_strict,
            ray=option.clipcheck_ray,
            models=dict(option.clipcheck_model or []),
            data=dict(option.clipcheck_data or []),
        )
        self._worker: str | None = getattr(config, "workerinput", {}).get("workerid")
        self._only_looking = any(map(config.getoption, _ONLY_LOOKING))
        self.met: list[Path] = []
        self._suites: dict[str, Suite] = {}
        self._invalid: list[str] = []
        self._selected: dict[str, str] = {}
        """Case ids by node id."""
        self._missed: dict[str, tuple[str, str]] = {}
        """The status and the reason of each case that pytest did not collect, by its id."""
        self._has_timed_case = self._manifest_sent = False
        self._run: RunRecord | None = None
        self._write_error = ""
        for kind in kinds():
            config.addinivalue_line("markers", f"{kind}: a clipcheck case of this kind")

    @cached_property
    def runner(self) -> CaseRunner:
        return CaseRunner(self._settings, self._terminal())

    def _terminal(self) -> TextIO | None:
        """The real stderr, past pytest's capture. Of several workers, only the first has it."""
        if self._worker not in (None, "gw0"):
            return None
        capture: Any = self.config.pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            stream = os.fdopen(os.dup(2), "w", buffering=1)
        self.config.add_cleanup(stream.close)
        return stream

    def _root(self, path: Path) -> Path:
        config, here = self.config, self.config.invocation_params.dir
        if config.option.rootdir:
            return config.rootpath
        return root_for(path, here, config.rootpath if config.inipath else None) or config.rootpath

    def collector(self, path: Path, parent: pytest.Collector) -> SuiteFile:
        nodeid = suite_name(path, self.config.rootpath)
        return SuiteFile.from_parent(parent, path=path, nodeid=nodeid, suites=self)

    def meet(self, path: Path) -> Suite:
        self.met.append(path)
        try:
            if len(self.met) == 1 and not self._only_looking:
                mark_incomplete(self._settings)
            return self._load(path)
        except ClipcheckError as error:
            self._invalid.append(str(error))
            raise SuiteError(error) from error

    def miss(self, path: Path, trouble: tuple[str, str]) -> None:
        with suppress(SuiteError):
            self._missed |= {case.id: trouble for case in self.meet(path).cases}

    def _load(self, path: Path) -> Suite:
        if str(path) not in self._suites:
            suite = self._settings.applied_to(load_suite(path, self._root(path)))
            if any(other.name == suite.name for other in self._suites.values()):
                raise SuiteError(
                    f"two suites of different projects are named {suite.name}, so they would "
                    "share results and a baseline; run each from its own project"
                )
            self._suites[str(path)] = suite
        return self._suites[str(path)]

    def _manifest(self) -> dict[str, Any]:
        return {
            "suites": list(self._suites),
            "selected": self._selected,
            "missed": self._missed,
            "invalid": self._invalid,
        }

    def adopt(self, manifest: dict[str, Any]) -> None:
        self._selected |= manifest["selected"]
        self._missed |= manifest["missed"]
        self._invalid += manifest["invalid"]
        for path in manifest["suites"]:
            try:
                self._load(Path(path))
            except SuiteError as error:  # It was edited while the workers ran it.
                self._invalid.append(str(error))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        try:
            if self._suites and not self._invalid:
                self._settings.check_against(list(self._suites.values()))
        except SuiteError as error:
            self._invalid.append(str(error))
            report = pytest.CollectReport("clipcheck", "failed", str(error), [])
            self.config.hook.pytest_collectreport(report=report)
            items.clear()
        cases = {item.nodeid: item.case for item in items if isinstance(item, CaseItem)}
        self._selected = {nodeid: case.id for nodeid, case in cases.items()}
        self._has_timed_case = any(case.experiment.TIMED for case in cases.values())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        if not (self._worker and self._has_timed_case and self.config.option.basetemp):
            return (yield)
        alone = isinstance(item, CaseItem) and item.case.experiment.TIMED
        with turn(Path(self.config.option.basetemp).parent, self._worker, alone):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if self._worker and not self._manifest_sent:  # It may not live to send it at the end.
            report.clipcheck_manifest, self._manifest_sent = self._manifest(), True
        if isinstance(item, CaseItem) and item.result and report.when == "call":
            report.clipcheck_result, item.result = item.result.model_dump_json(), None
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if "runner" in vars(self):
            self.runner.close()
        if self._worker:
            self.config.workeroutput["clipcheck"] = self._manifest()  # type: ignore[attr-defined]
            return
        if self._only_looking or not (self._suites or self._invalid):
            return
        try:
            self._run = self._record(session)
        except ClipcheckError as error:
            self._write_error = str(error)
        # A plain pytest run may have meant to leave out the suites that a conftest.py skipped.
        insisted = self._missed and (self._settings.strict or self.config.option.clipcheck_only)
        green = self._run and (self._run.verdict.passed or not (self._selected or insisted))
        if self._invalid:
            session.exitstatus = pytest.ExitCode.INTERRUPTED
        elif session.exitstatus == pytest.ExitCode.OK and not green:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _record(self, session: pytest.Session) -> RunRecord:
        config, reported, suites = self.config, self._reported, list(self._suites.values())
        cases = {case.id: case for suite in suites for case in suite.cases}
        results: dict[str, CaseResult | None] = dict.fromkeys(self._selected.values())
        troubles = dict(self._missed)
        for nodeid, id in self._selected.items():
            if nodeid in reported.troubles:
                troubles[id] = reported.troubles[nodeid]
            elif nodeid in reported.results:
                results[id] = CaseResult.model_validate_json(reported.results[nodeid])
        for id in troubles.keys() & cases.keys():
            status, reason = troubles[id]
            skipped = status == "skipped" and not self._settings.strict
            record = cases[id].record("skipped" if skipped else "error", reason)
            results[id] = CaseResult(record=scrubbed(record))
        faults = [line for error in self._invalid for line in error.splitlines()]
        if reported.interrupted or session.exitstatus == pytest.ExitCode.INTERNAL_ERROR:
            faults.append("the run was interrupted")
        run = record_run(suites, results, self._settings, _command(config), faults)
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            github.append_summary(run, Path(summary))
        return run

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None]:
        yield  # pytest-benchmark's table comes first.
        write = terminalreporter.write_line
        if self._write_error:
            write(terminal.inert(f"clipcheck: {self._write_error}"), red=True)
        if self._run is None:
            return
        writer = self.config.get_terminal_writer()
        terminalreporter.write_sep("=", "clipcheck")
        write(terminal.summary(self._run, writer.fullwidth, writer.hasmarkup).rstrip("\n"))
        report = self._settings.latest / "report.md"
        here = self.config.invocation_params.dir
        write(f"Report: {report.relative_to(here) if report.is_relative_to(here) else report}")
        if os.environ.get("GITHUB_ACTIONS"):
            root = self._root(next((suite.path for suite in self._suites.values()), here))
            for line in github.annotations(self._run, root):
                write(line)


def _command(config: pytest.Config) -> str:
    """As the user typed it."""
    typed = getattr(config.pluginmanager.getplugin("clipcheck-command"), "words", None)
    return shlex.join(typed or ["pytest", *config.invocation_params.args])
