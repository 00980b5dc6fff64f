"""pytest, with only the suites collected."""

from argparse import Namespace

import pytest

from harness.plugin.options import OPTIONS

# Both serve tests written in Python, and would take a fifth of a short run.
_QUICKER = ("--assert=plain", "-p", "no:unraisableexception")
ONLY_SUITES = ("--clipcheck-only", "-o", "testpaths=", "--no-header", *_QUICKER)


class _Command:
    """Tells the plugin what was typed, for the report."""

    __name__ = "clipcheck-command"

    def __init__(self, words: list[str]) -> None:
        self.words = words


def main(args: Namespace, *first: str) -> int:
    options = []
    for name in OPTIONS:
        given = getattr(args, name.replace("-", "_"))
        for value in map("=".join, given) if isinstance(given, list) else [given]:
            if value:
                options.append(f"--clipcheck-{name}" + ("" if value is True else f"={value}"))
    arguments = [*first, *ONLY_SUITES, *options, *args.for_pytest]
    code = pytest.main(arguments, plugins=[_Command(args.words)])
    if code == pytest.ExitCode.NO_TESTS_COLLECTED and not {"-k", "-m", "--lf"} & set(
        args.for_pytest
    ):
        print(
            "No case ran. Suites are YAML files under suites/; `clipcheck init FOLDER` writes one."
        )
    return int(code)
