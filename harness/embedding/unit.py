"""A model's output, checked and normalised."""

from collections.abc import Sequence

import numpy as np

from harness.embedding.items import Item
from harness.errors import ModelError, listing
from harness.records.base import Vectors
from harness.records.wording import counted


def unit_vectors(output: Vectors, items: Sequence[Item]) -> Vectors:
    rows = np.asarray(output, dtype=np.float64)  # the squares of float32 values can overflow
    if rows.ndim != 2 or len(rows) != len(items):
        raise ModelError(
            f"the model gave an array of shape {rows.shape} for {counted(len(items), 'input')}"
            f" ({listing((item.name for item in items), 4)}); it must give one row for each"
        )
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    for fault, bad in (
        ("NaN", np.isnan(lengths)),
        ("infinite", np.isinf(lengths)),
        ("zero", lengths == 0),
    ):
        if bad.any():
            names = listing(items[row].name for row in np.flatnonzero(bad).tolist())
            raise ModelError(f"the model's vector is {fault} for {names}, so it cannot be scored")
    unit: Vectors = (rows / lengths[:, None]).astype(np.float32)
    return unit
