"""The `clipcheck` command. Each subcommand is the `main` of its own file, imported on use."""

import argparse
import atexit
import difflib
import gc
import pkgutil
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from harness.errors import ClipcheckError
from harness.plugin.options import OPTIONS

_LATEST = Path("results/latest")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="clipcheck", description="pytest for image-text embedding models"
    )
    parser.add_argument("--version", action="version", version=version("clipcheck"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, help: str, **keys: Any) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=help, description=help, allow_abbrev=False, **keys)

    for name, help, paths in (
        ("run", "run suites", " [PATH ...]"),
        ("demo", "run the packaged quickstart suite", ""),
    ):
        usage = f"clipcheck {name}{paths} [options] [pytest's options]"
        run = command(name, help, usage=usage)
        for option, settings in OPTIONS.items():
            run.add_argument(f"--{option}", **settings)

    init = command("init", "write a suite that fits a folder of photos")
    init.add_argument("folder", type=Path)
    init.add_argument("--output", type=Path, help="the suite's file (default: suites/FOLDER.yaml)")
    init.add_argument("--model", default="google/siglip-base-patch16-224", metavar="ID")

    validate = command("validate", "check suites and data, with no model")
    validate.add_argument("paths", nargs="*", metavar="PATH")
    for option in ("model", "data"):
        validate.add_argument(f"--{option}", **OPTIONS[option])

    command("schema", "print the JSON Schema of a suite, for editors")

    compare = command("compare", "compare two stored runs, or two models of one")
    compare.add_argument("first", metavar="RUN[:MODEL]")
    compare.add_argument("second", metavar="RUN[:MODEL]", help="exit 1 if this is clearly worse")
    compare.add_argument("--markdown", type=Path, metavar="FILE", help="also write it as Markdown")

    report = command("report", "render a stored run again, or publish it")
    report.add_argument("run", nargs="?", type=Path, default=_LATEST, help=f"default: {_LATEST}")
    report.add_argument("--publish", type=Path, metavar="FOLDER", help="copy it, without photos")

    score = command("score", "apply a saved axis to a folder of photos")
    score.add_argument("axis", type=Path, help=f"a file from {_LATEST}/axes")
    score.add_argument("folder", type=Path)
    score.add_argument("--output", "-o", type=Path, help="a CSV file (default: standard output)")
    score.add_argument("--model", metavar="ID", help="in place of the one that it was fitted on")

    cache = command("cache", "show the cache's size, or prune it")
    cache.add_argument("action", nargs="?", choices=["show", "prune"], default="show")
    cache.add_argument(
        "--days",
        type=float,
        default=30,
        help="prune what was unused this long (default: 30; 0: all)",
    )

    export = command("export", "export a model's towers for the onnx back end")
    export.add_argument("model", help="a hub id or a folder")
    export.add_argument("folder", type=Path)
    export.add_argument("--int8", action="store_true", help="quantise the weights")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours. Collecting among torch's modules would cost a second.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _parser()
    args, rest = parser.parse_known_args(words)
    if rest and args.command not in ("run", "demo"):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    for word in rest:  # pytest would refuse these too, but with no suggestion.
        name = word.partition("=")[0].removeprefix("--")
        if word.startswith("--") and (close := difflib.get_close_matches(name, OPTIONS, 1, 0.85)):
            parser.error(f"there is no option --{name}; did you mean --{close[0]}?")
    args.for_pytest, args.words = rest, ["clipcheck", *words]
    try:
        return int(pkgutil.resolve_name(f"harness.cli.{args.command}:main")(args) or 0)
    except ClipcheckError as error:
        from harness.reports.terminal import inert

        print(inert(f"clipcheck: {error}"), file=sys.stderr)
        return 2
