"""`clipcheck init`, `validate` and `schema`."""

import json
import os
import re
import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from harness.errors import ClipcheckError, SuiteError, listing
from harness.plugin.options import SUFFIXES, is_suite
from harness.records.wording import counted
from harness.reports.terminal import inert
from harness.runner.settings import Settings
from harness.runner.validation import problems_of
from harness.suite.load import load_suite
from harness.suite.schema import suite_schema
from harness.suite.starter import starter_suite


def init(args: Namespace) -> None:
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


def _suite_files(paths: list[Path]) -> Iterator[Path]:
    for path in paths or [Path()]:
        if not path.is_dir():
            yield path
            continue
        for folder, inner, names in os.walk(path):
            inner[:] = sorted(
                name
                for name in inner
                if name[0] != "." and not Path(folder, name, "pyvenv.cfg").exists()
            )
            for file in (Path(folder, name) for name in sorted(names)):
                named = path != Path()
                if file.suffix.lower() in SUFFIXES and (named or is_suite(file)):
                    yield file


def validate(args: Namespace) -> int:
    settings = Settings(models=dict(args.model or []), data=dict(args.data or []))
    files, suites, problems = list(_suite_files(args.paths)), [], []
    if not files:
        raise ClipcheckError(
            "no suite was found; give its path, or write one with `clipcheck init`"
        )
    for file in files:
        try:
            suites.append(suite := settings.applied_to(load_suite(file)))
        except SuiteError as error:
            problems += str(error).splitlines()
            continue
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


def schema(args: Namespace) -> None:
    print(json.dumps(suite_schema(), indent=1))
