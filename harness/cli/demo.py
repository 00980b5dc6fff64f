import os
from argparse import Namespace
from pathlib import Path

from harness.cli import run


def main(args: Namespace) -> int:
    package = Path(__file__).parents[1]
    # A wheel carries the suite inside the package, and a checkout beside it.
    root = package if (package / "suites").is_dir() else package.parent
    suite = root / "suites" / "quickstart.yaml"
    isolated = ["-c", os.devnull, f"--rootdir={root}", "--noconftest", "-p", "no:cacheprovider"]
    return run.main(args, str(suite), *isolated)
