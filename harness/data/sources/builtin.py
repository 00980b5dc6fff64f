"""The sets that come with clipcheck."""

from pathlib import Path

from harness.data.rows import Rows
from harness.data.sources import table
from harness.data.spec import DatasetSpec

FOLDER = Path(__file__).parents[1] / "builtin"
_TABLES = {"photos": FOLDER / "photos" / "photos.jsonl", "fashion": FOLDER / "fashion.parquet"}


def read(spec: DatasetSpec, _: Path) -> Rows:
    path = _TABLES[str(spec.builtin)]
    return table.read_file(path, spec, path.parent)
