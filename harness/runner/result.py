"""All that one case leaves behind, in a form that can cross from a worker to the controller."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ConfigDict, Field

from harness.gate.snapshot import Snapshot
from harness.records.axis import Axis
from harness.records.base import Record
from harness.records.outcomes import Outcomes
from harness.records.run import CaseRecord


class CaseResult(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    record: CaseRecord
    thumbnails: dict[str, str] = Field(default_factory=dict)
    outcomes: bytes | None = None
    """A Parquet file."""
    snapshot: Snapshot | None = None
    """To be stored as its baseline."""
    axis: Axis | None = None


def to_parquet(outcomes: Outcomes) -> bytes:
    table = {"key": outcomes.keys, "id": outcomes.names, "truth": outcomes.truths}
    buffer = io.BytesIO()
    pq.write_table(pa.table(table | {"group": outcomes.groups} | outcomes.columns), buffer)
    return buffer.getvalue()


def from_parquet(content: bytes) -> Outcomes:
    table = pq.ParquetFile(io.BytesIO(content)).read()
    keys, names, truths, groups = table.columns[:4]
    return Outcomes(
        keys=keys.to_numpy(),
        names=names.to_pylist(),
        images=[""] * len(table),
        truths=truths.to_pylist(),
        groups=groups.to_numpy(),
        columns={name: np.asarray(table[name]) for name in table.column_names[4:]},
    )
