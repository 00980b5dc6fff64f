"""What pytest reports of the cases, in the process that writes the files."""

from collections.abc import Callable
from typing import Any

import pytest


def trouble_in(report: pytest.TestReport | pytest.CollectReport) -> tuple[str, str]:
    """The status and the reason of something that pytest skipped or failed."""
    if report.skipped and isinstance(report.longrepr, tuple):
        return "skipped", report.longrepr[2]
    return "error", "\n".join(report.longreprtext.strip().splitlines()[-5:])


class Results:
    """xdist's controller collects nothing, so its workers send it a manifest of what they met."""

    def __init__(self, adopt: Callable[[dict[str, Any]], None]) -> None:
        self._adopt = adopt
        self.results: dict[str, str] = {}
        """Each case's result as JSON, by node id."""
        self.troubles: dict[str, tuple[str, str]] = {}
        """Of items with no result, by node id."""
        self.interrupted = False
        self._failed: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if manifest := getattr(report, "clipcheck_manifest", None):
            self._adopt(manifest)
        if report.nodeid in self._failed:  # Under `--dist each` another worker may pass it.
            return
        if result := getattr(report, "clipcheck_result", None):
            self.results[report.nodeid] = result
        elif report.failed or report.skipped:
            self.troubles[report.nodeid] = trouble_in(report)
        if report.failed:
            self._failed.add(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if manifest := getattr(node, "workeroutput", {}).get("clipcheck"):
            self._adopt(manifest)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist raise subclasses for -x and for errors in collection.
        self.interrupted = excinfo.type in (KeyboardInterrupt, pytest.exit.Exception)
