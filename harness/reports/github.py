"""GitHub Actions: the job summary, and annotations at the lines of a suite."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.errors import ClipcheckError
from harness.records.base import grouped
from harness.records.run import RunRecord
from harness.reports.document import document
from harness.reports.markdown import markdown_pieces
from harness.reports.terminal import inert
from harness.reports.verdict import failures, outcome, tally

SUMMARY_LIMIT = 1024 * 1024
"""GitHub drops the whole summary of a step that writes more bytes than this."""
_MOST_ANNOTATIONS = 10
"""GitHub shows this many errors, and this many warnings, for a step."""
_CUT = b"The rest does not fit in a job summary; see report.md.\n\n"
_LOCATED = re.compile(r"(?P<file>.+?\.ya?ml):(?P<line>\d+)(?::\d+)?: (?P<message>.*)")


def append_summary(run: RunRecord, path: Path) -> None:
    """Append the report, or as much of its top as fits.

    It has no pictures: a summary can show only those that are hosted somewhere.
    """
    pieces = [f"{piece}\n\n".encode() for piece in markdown_pieces(document(run), links=False)]
    try:
        with Path(path).open("ab") as file:
            if file.tell():
                pieces.insert(0, b"\n\n")
            file.write(_fitted(pieces, SUMMARY_LIMIT - file.tell()))
    except OSError as error:
        raise ClipcheckError(f"cannot write the job summary {path}: {error.strerror}") from error


def _fitted(pieces: list[bytes], room: int) -> bytes:
    size = sum(map(len, pieces))
    if size <= room:
        return b"".join(pieces)
    while pieces and size + len(_CUT) > room:
        size -= len(pieces.pop())
    return b"".join([*pieces, _CUT]) if pieces else b""


class _Annotation(NamedTuple):
    title: str
    message: str
    file: str | None = None
    line: int | None = None


def annotations(run: RunRecord, root: Path) -> list[str]:
    """Workflow commands to print, each on a line of its own. Suite paths start at `root`."""
    skipped = [
        _Annotation(f"{case.name} was skipped", case.message, case.suite, case.line)
        for case in run.cases
        if case.status == "skipped"
    ]
    errors = list(_errors(run))
    if not errors and outcome(run) in ("failed", "incomplete"):
        errors = [_Annotation("clipcheck", tally(run))]
    return [
        _command(level, annotation, root)
        for level, own in (("error", errors), ("warning", skipped))
        for annotation in _within_limit(own)
    ]


def _errors(run: RunRecord) -> Iterator[_Annotation]:
    for problem in run.verdict.problems:
        faults = list(filter(None, map(_LOCATED.fullmatch, problem.splitlines())))
        for fault in faults:
            yield _Annotation("Invalid suite", fault["message"], fault["file"], int(fault["line"]))
        if not faults:
            yield _Annotation("clipcheck", problem)
    for case in failures(run):
        failed = [check for check in case.checks if check.status == "failed"]
        by_line = grouped((c.line or case.line, c.message) for c in failed) or {case.line: []}
        for line, messages in by_line.items():
            # The case's own message has its checks' messages, and hints besides.
            whole = case.message if len(by_line) == 1 else ""
            yield _Annotation(case.name, whole or "\n".join(messages), case.suite, line)


def _within_limit(own: list[_Annotation]) -> list[_Annotation]:
    if len(own) <= _MOST_ANNOTATIONS:
        return own
    shown = own[: _MOST_ANNOTATIONS - 1]
    return [*shown, _Annotation("clipcheck", f"{len(own) - len(shown)} more; see the job summary")]


def _command(level: str, annotation: _Annotation, root: Path) -> str:
    properties = {"title": annotation.title}
    if annotation.file:
        workspace = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
        file = Path(os.path.normpath(root.resolve() / annotation.file))
        if file.is_relative_to(workspace):
            place = {"file": file.relative_to(workspace).as_posix(), "line": str(annotation.line)}
            properties = place | properties
    listed = ",".join(
        f"{key}={_data(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{level} {listed}::{_data(annotation.message)}"


def _data(text: str) -> str:
    return inert(text).replace("%", "%25").replace("\n", "%0A")
