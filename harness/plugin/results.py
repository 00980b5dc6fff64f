"""The reports that reach the process that writes the files."""

import pytest

_KEY: "pytest.StashKey[Results]" = pytest.StashKey()


class Results:
    """xdist's controller hears results before it learns of any suite, so this listens early."""

    def __init__(self) -> None:
        self.results: dict[str, str] = {}
        """Each case's result as JSON, by node id."""
        self.troubles: dict[str, tuple[str, str]] = {}
        """The outcome and the reason of an item that pytest skipped or failed with no result."""
        self.interrupted = False

    @classmethod
    def of(cls, config: pytest.Config) -> "Results":
        if _KEY not in config.stash:
            config.stash[_KEY] = cls()
            config.pluginmanager.register(config.stash[_KEY], "clipcheck-results")
        return config.stash[_KEY]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if result := getattr(report, "clipcheck_result", None):
            self.results[report.nodeid] = result
        elif report.skipped and isinstance(report.longrepr, tuple):
            self.troubles[report.nodeid] = ("skipped", report.longrepr[2])
        elif not report.passed:
            lines = report.longreprtext.strip().splitlines()
            self.troubles[report.nodeid] = ("error", "\n".join(lines[-5:]))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist raise subclasses for -x and for errors in collection.
        self.interrupted = excinfo.type in (KeyboardInterrupt, pytest.exit.Exception)
