"""Samples written in the suite."""

from pathlib import Path

from harness.data.cells import records_frame
from harness.data.rows import Rows
from harness.data.sources.table import rows_of
from harness.data.spec import DatasetSpec
from harness.data.tables import Table


def read(spec: DatasetSpec, root: Path) -> Rows:
    return rows_of(Table(records_frame(spec.items or [])), spec, root)
