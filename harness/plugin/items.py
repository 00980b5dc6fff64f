"""Suites as pytest files, and cases as pytest items."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from harness.errors import SuiteError
from harness.experiments.lab import Rounds, Step
from harness.reports.terminal import inert
from harness.runner.result import CaseResult
from harness.suite.cases import Case

if TYPE_CHECKING:
    from harness.plugin.session import SuiteSession


class SuiteFile(pytest.File):
    def __init__(self, *, suites: "SuiteSession", **keys: Any) -> None:
        super().__init__(**keys)
        self._suites = suites

    def collect(self) -> Iterator[pytest.Item]:
        try:
            suite = self._suites.meet(self.path)
        except SuiteError as error:
            raise self.CollectError(inert(str(error))) from error
        for case in suite.cases:
            yield CaseItem.from_parent(self, name=case.name, case=case, suites=self._suites)


class CaseItem(pytest.Function):
    """A function, so that it has fixtures: autouse ones, and `benchmark` where it is timed."""

    def __init__(self, *, case: Case, suites: "SuiteSession", **keys: Any) -> None:
        self.case, self._suites = case, suites
        self.result: CaseResult | None = None

        def untimed() -> None:
            self._run(None)

        def timed(benchmark: Any) -> None:
            def rounds(set_up: Step, one_round: Step, count: int) -> None:
                benchmark.pedantic(one_round, setup=set_up, rounds=count)

            # A case that ends before its rounds should not also warn of an unused fixture.
            self.addfinalizer(lambda: setattr(benchmark, "skipped", benchmark.stats is None))
            try:
                self._run(rounds)
            finally:
                benchmark.extra_info.update(self.user_properties)

        benchmarked = case.experiment.TIMED and suites.config.pluginmanager.hasplugin("benchmark")
        super().__init__(callobj=timed if benchmarked else untimed, **keys)
        if hasattr(self, "id"):
            # From 9.2, --lf reads a stored `name[model]` as a name with parameters.
            self._id = self.id.parse(self.nodeid)
        self.add_marker("clipcheck")
        self.add_marker(case.experiment.kind)

    def _run(self, rounds: Rounds | None) -> None:
        self.result = self._suites.runner.run(self.case, rounds)
        record = self.result.record
        self.user_properties += [(name, metric.value) for name, metric in record.metrics.items()]
        if record.status == "skipped":
            raise pytest.skip.Exception(inert(record.message), _use_item_location=True)
        if record.status in ("failed", "error"):
            pytest.fail(inert(f"{record.name}: {record.message}"), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.line() - 1, self.name
