import io
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from harness.cli.run import ONLY_SUITES
from harness.errors import ClipcheckError, SuiteError, listing
from harness.plugin.results import trouble_in
from harness.records.wording import counted
from harness.reports.terminal import inert
from harness.runner.settings import Settings
from harness.runner.validation import problems_of
from harness.suite.cases import Suite
from harness.suite.load import load_suite


def _suite_files(paths: list[str], problems: list[str]) -> list[Path]:
    """Those that `clipcheck run` would run."""
    found: list[Path] = []

    class Listener:
        def pytest_collectreport(self, report: pytest.CollectReport) -> None:
            if report.failed and Path(report.fspath).suffix not in (".yaml", ".yml"):
                problems.append(f"{report.nodeid}: {trouble_in(report)[1]}")

        def pytest_unconfigure(self, config: pytest.Config) -> None:
            found.extend(getattr(config.pluginmanager.getplugin("clipcheck-session"), "met", []))

    with redirect_stdout(io.StringIO()):
        code = pytest.main([*paths, *ONLY_SUITES, "--collect-only"], plugins=[Listener()])
    if code == pytest.ExitCode.USAGE_ERROR and not found:
        raise ClipcheckError("pytest could not look for suites, for the reason above")
    return list(dict.fromkeys(found))


def main(args: Namespace) -> int:
    settings = Settings(models=dict(args.model or []), data=dict(args.data or []))
    suites: list[Suite] = []
    problems: list[str] = []
    if not (files := _suite_files(args.paths, problems)):
        raise ClipcheckError(
            "no suite was found; give its path, or write one with `clipcheck init`"
        )
    for file in files:
        try:
            suites.append(suite := settings.applied_to(load_suite(file)))
        except SuiteError as error:
            problems += str(error).splitlines()
            continue
        for doubt in dict.fromkeys(suite.doubts()):
            print(inert(doubt))
        unchecked: list[str] = []
        problems += problems_of(suite, unchecked)
        if unchecked:
            print(
                inert(f"{suite.name}: not checked, as they need a download: {listing(unchecked)}")
            )
    if not problems:
        settings.check_against(suites)
    for problem in problems:
        print(inert(problem))
    print(f"{counted(len(files), 'suite')}, {counted(len(problems), 'problem')}.")
    return 2 if problems else 0
