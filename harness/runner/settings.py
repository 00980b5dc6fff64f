"""What the command line may say about a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from harness.errors import SuiteError, first_complaint, suggestion
from harness.suite.cases import Suite


@dataclass(frozen=True)
class Settings:
    results: Path | str = Path("results")
    update_baseline: bool = False
    accept_regression: bool = False
    cache: bool = True
    strict: bool = False
    ray: str | None = None
    models: Mapping[str, str] = field(default_factory=dict)
    """Other ids for these models."""
    data: Mapping[str, str | Path] = field(default_factory=dict)
    """Other folders for these datasets."""

    @property
    def latest(self) -> Path:
        return Path(self.results, "latest")

    @property
    def baselines(self) -> Path:
        return Path(self.results, "baselines")

    def applied_to(self, suite: Suite) -> Suite:
        try:
            models = {
                name: spec.with_id(self.models[name]) if name in self.models else spec
                for name, spec in suite.models.items()
            }
        except ValidationError as error:
            raise SuiteError(f"--model: {first_complaint(error)}") from error
        datasets = {
            name: spec.with_folder(self.data[name]) if name in self.data else spec
            for name, spec in suite.datasets.items()
        }
        return replace(suite, models=models, datasets=datasets)

    def check_against(self, suites: Sequence[Suite]) -> None:
        """A replacement that replaces nothing would leave the wrong thing measured."""
        models = [name for suite in suites for name in suite.models]
        datasets = [name for suite in suites for name in suite.datasets]
        for option, given, known in (("model", self.models, models), ("data", self.data, datasets)):
            for name in given:
                if name not in known:
                    raise SuiteError(
                        f"--{option}: no suite names {name!r}{suggestion(name, known)}"
                    )
        if self.accept_regression and not self.update_baseline:
            raise SuiteError("--accept-regression goes with --update-baseline")
