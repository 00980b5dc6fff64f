from argparse import Namespace

from harness.storage.store import cache_folder
from harness.storage.upkeep import prune, usage


def main(args: Namespace) -> None:
    if args.action == "prune":
        print(f"Freed {prune(args.days) / 1e6:,.1f} MB.")
    parts = usage()
    for part, size in (parts | {f"in all, at {cache_folder()}": sum(parts.values())}).items():
        print(f"{size / 1e6:10,.1f} MB  {part}")
