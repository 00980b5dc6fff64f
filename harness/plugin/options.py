"""The options of a run: `--clipcheck-NAME` to pytest, and `--NAME` to `clipcheck run`."""

from argparse import ArgumentTypeError
from typing import Any


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise ArgumentTypeError(f"write NAME=VALUE, with the name used in the suite, not {text!r}")
    return name, value


def _flag(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


def _replacement(metavar: str, help: str) -> dict[str, Any]:
    return {"action": "append", "type": _assignment, "metavar": metavar, "help": help}


OPTIONS: dict[str, dict[str, Any]] = {
    "results": {"metavar": "DIR", "help": "where reports and baselines go (default: results)"},
    "update-baseline": _flag("store the cases that ran as the baseline, unless they got worse"),
    "accept-regression": _flag("when updating the baseline, store worse cases too"),
    "model": _replacement("NAME=ID", "replace a model's id, and clear its revision"),
    "data": _replacement("NAME=PATH", "replace a dataset's folder, and skip its download"),
    "no-cache": _flag("embed afresh"),
    "strict": _flag("fail a case that was skipped or had no check"),
    "ray": {"metavar": "ADDRESS", "help": "embed on a Ray cluster; `local` starts one"},
}
