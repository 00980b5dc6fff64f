"""`clipcheck run` and `clipcheck demo`: pytest, with only the suites collected."""

import os
from argparse import Namespace
from pathlib import Path

import pytest

from harness.plugin.options import OPTIONS


class _Command:
    """Tells the plugin what was typed, for the report."""

    __name__ = "clipcheck-command"

    def __init__(self, words: list[str]) -> None:
        self.words = words


def run(args: Namespace, *first: str) -> int:
    options = []
    for name in OPTIONS:
        given = getattr(args, name.replace("-", "_"))
        for value in map("=".join, given) if isinstance(given, list) else [given]:
            if value:
                options.append(f"--clipcheck-{name}" + ("" if value is True else f"={value}"))
    only_suites = ["-o", "testpaths=", "--no-header"]
    arguments = [*first, "--clipcheck-only", *only_suites, *options, *args.for_pytest]
    code = pytest.main(arguments, plugins=[_Command(args.words)])
    if code == pytest.ExitCode.NO_TESTS_COLLECTED and not {"-k", "-m"} & set(args.for_pytest):
        print(
            "No case ran. Suites are YAML files under suites/; `clipcheck init FOLDER` writes one."
        )
    return int(code)


def demo(args: Namespace) -> int:
    package = Path(__file__).parents[1]
    # A wheel carries the suite inside the package, and a checkout beside it.
    root = package if (package / "suites").is_dir() else package.parent
    suite = root / "suites" / "quickstart.yaml"
    isolated = ["-c", os.devnull, f"--rootdir={root}", "--noconftest", "-p", "no:cacheprovider"]
    return run(args, str(suite), *isolated)
