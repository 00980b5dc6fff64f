import re
import shlex
from argparse import Namespace
from pathlib import Path

from harness.errors import ClipcheckError
from harness.reports.terminal import inert
from harness.suite.starter import starter_suite


def main(args: Namespace) -> None:
    stem = re.sub(r"[^\w.-]+", "_", args.folder.resolve().name).strip("._") or "photos"
    suite: Path = args.output or Path("suites", f"{stem}.yaml")
    if suite.exists():
        raise ClipcheckError(
            f"{suite} exists, and is left as it is; name another file with --output"
        )
    text, found = starter_suite(args.folder, suite, args.model)
    try:
        suite.parent.mkdir(parents=True, exist_ok=True)
        with suite.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ClipcheckError(f"cannot write {suite}: {error.strerror}") from error
    command = f"clipcheck run {shlex.quote(str(suite))}"
    print(inert(f"Found {found.rstrip('.')}.\nWrote {suite}.\n\nRun it:         {command}"))
    print(inert(f"Make it a gate: {command} --update-baseline"))
