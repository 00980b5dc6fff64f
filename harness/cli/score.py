import sys
from argparse import Namespace
from typing import Any

import numpy as np
from pydantic import ValidationError

from harness.data.load import Datasets
from harness.data.spec import DatasetSpec
from harness.embedding.embedder import Embedder
from harness.errors import ModelError, first_complaint
from harness.models.dependencies import dependencies_of
from harness.models.spec import ModelSpec
from harness.records.axis import Axis
from harness.reports.spreadsheet import csv_text
from harness.reports.terminal import inert
from harness.storage.atomic import write_atomically


def main(args: Namespace) -> None:
    axis = Axis.read(args.axis)
    samples = Datasets({"photos": DatasetSpec(folder=args.folder)}).load("photos")
    scores = axis.score(_fitted_model(axis, args.model).images(samples))
    rows: list[dict[str, Any]] = [
        {"image": samples.ids[row], "score": float(f"{scores[row]:.7g}")}
        | ({"label": axis.labels[int(scores[row] > 0)]} if axis.labels else {})
        for row in np.argsort(-scores, kind="stable")
    ]
    for note in samples.notes:
        print(inert(note), file=sys.stderr)
    if args.output:
        write_atomically(args.output, csv_text(rows))
        print(f"Scored {len(rows):,} photos, highest first, in {args.output}.")
    else:
        sys.stdout.write(csv_text(rows))


def _fitted_model(axis: Axis, other: str | None) -> Embedder:
    try:
        spec = ModelSpec.model_validate(axis.model)
        if other:
            spec = spec.with_id(other)
        elif spec.id and not spec.path:
            spec = spec.model_copy(update={"revision": axis.revision})
    except ValidationError as error:
        raise ModelError(f"the axis's model is not valid: {first_complaint(error)}") from error
    embedder = Embedder(spec.label, spec, progress=sys.stderr)
    if not other and (
        embedder.model.revision != axis.revision
        or (axis.code and axis.code != dependencies_of(spec).code())
    ):
        raise ModelError(
            f"{spec.label} has changed since the axis was fitted; fit it again, "
            "or name the model with --model to use it all the same"
        )
    return embedder
