"""A suite's baseline on disk: readable metrics, and a compressed file of details that they name.

The details are named by their hash and written first, so replacing the one JSON file is the whole
update: a kill leaves the old baseline or the new one. xz stores once what several cases share.
"""

import json
import lzma
import re
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import Field, TypeAdapter

from harness.errors import ClipcheckError
from harness.gate.snapshot import Details, Snapshot, Summary
from harness.records.base import Record
from harness.storage.atomic import write_atomically
from harness.storage.hashing import digest

_DETAILS = TypeAdapter(dict[str, Details])


class _Index(Record):
    format: Literal[1] = 1
    suite: str
    details: str = Field(pattern=r"^[0-9a-f]{12}$")
    cases: dict[str, Summary]


class BaselineFile:
    def __init__(self, folder: Path, suite: str) -> None:
        self.suite = suite
        parts = ["_up" if part == ".." else part for part in suite.split("/")]
        self.path = folder.joinpath(*parts[:-1], f"{parts[-1]}.json")

    def read(self) -> dict[str, Snapshot]:
        """By case; empty where none has been stored."""
        if not self.path.exists():
            return {}
        try:
            stored = json.loads(self.path.read_bytes())
            if (version := stored["format"]) > 1:
                raise ClipcheckError(f"{self.path} has format {version}; upgrade clipcheck")
            index = _Index.model_validate(stored)
            packed = lzma.decompress(self._details(index.details).read_bytes())
            details = _DETAILS.validate_json(packed)
            return {
                case: Snapshot(summary=summary, details=details[case])
                for case, summary in index.cases.items()
            }
        except FileNotFoundError as error:
            raise ClipcheckError(
                f"the baseline lacks {error.filename}; commit the whole baselines folder"
            ) from error
        except (OSError, ValueError, LookupError, TypeError, lzma.LZMAError) as error:
            raise ClipcheckError(
                f"the baseline {self.path} is damaged; restore it from version control, "
                "or delete it and store a new one"
            ) from error

    def update(self, snapshots: Mapping[str, Snapshot], drop: Collection[str] = ()) -> None:
        lock = Path(tempfile.gettempdir(), f"clipcheck-{digest(bytes(self.path.absolute()))}.lock")
        with FileLock(lock):
            merged = sorted({**self.read(), **snapshots}.items())
            cases = {case: snapshot for case, snapshot in merged if case not in drop}
            packed = _DETAILS.dump_json({case: each.details for case, each in cases.items()})
            summaries = {case: each.summary for case, each in cases.items()}
            index = _Index(suite=self.suite, details=digest(packed)[:12], cases=summaries)
            current = self._details(index.details)
            write_atomically(current, lzma.compress(packed))
            write_atomically(self.path, index.model_dump_json(indent=1, exclude_none=True) + "\n")
            ours = re.compile(re.escape(self.path.stem) + r"\.[0-9a-f]{12}\.xz")
            for file in self.path.parent.iterdir():
                if ours.fullmatch(file.name) and file != current:
                    file.unlink()

    def _details(self, name: str) -> Path:
        return self.path.with_suffix(f".{name}.xz")


def suites_with_baselines(folder: Path) -> list[str]:
    paths = [path.relative_to(folder).with_suffix("") for path in folder.rglob("*.y*ml.json")]
    return sorted("/".join(".." if p == "_up" else p for p in path.parts) for path in paths)
