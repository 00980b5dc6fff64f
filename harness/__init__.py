"""clipcheck: pytest for image-text embedding models.

The names are imported on first use, because pytest loads this package in every run.
PYTEST_DONT_REWRITE: the command imports it before pytest starts, which would warn.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.errors import ClipcheckError
    from harness.records.axis import Axis
    from harness.reports.read import read_run
    from harness.runner.api import Model, read_metrics, run_suite
    from harness.runner.settings import Settings
    from harness.suite.load import load_suite

__all__ = [
    "Axis",
    "ClipcheckError",
    "Model",
    "Settings",
    "load_suite",
    "read_metrics",
    "read_run",
    "run_suite",
]

_HOMES = {
    "Axis": "records.axis",
    "ClipcheckError": "errors",
    "Settings": "runner.settings",
    "load_suite": "suite.load",
    "read_run": "reports.read",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(importlib.import_module(f"harness.{_HOMES.get(name, 'runner.api')}"), name)
