"""`clipcheck score`, `cache` and `export`."""

import sys
from argparse import Namespace
from typing import Any

import numpy as np
from pydantic import ValidationError

from harness.data.load import Datasets
from harness.data.spec import DatasetSpec
from harness.embedding.embedder import Embedder
from harness.errors import ClipcheckError, ModelError
from harness.models.spec import ModelSpec
from harness.records.axis import Axis
from harness.reports.spreadsheet import csv_text
from harness.reports.terminal import inert
from harness.storage.atomic import write_atomically
from harness.storage.store import cache_folder
from harness.storage.upkeep import prune, usage


def _fitted_model(axis: Axis, other: str | None) -> Embedder:
    try:
        spec = ModelSpec.model_validate(axis.model)
        if other:
            spec = spec.with_id(other)
        elif spec.id and not spec.path:
            spec = spec.model_copy(update={"revision": axis.revision})
    except ValidationError as error:
        raise ModelError(f"the axis's model is not valid: {error.errors()[0]['msg']}") from error
    embedder = Embedder(spec.label, spec, progress=sys.stderr)
    if not other and embedder.model.revision != axis.revision:
        raise ModelError(
            f"{spec.label} has changed since the axis was fitted; fit it again, "
            "or name the model with --model to use it all the same"
        )
    return embedder


def score(args: Namespace) -> None:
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
        sys.stdout.write(csv_text(rows).removeprefix("\ufeff"))


def cache(args: Namespace) -> None:
    if args.action == "prune":
        if not args.days >= 0:
            raise ClipcheckError("--days takes 0 or more")
        print(f"Freed {prune(args.days) / 1e6:,.1f} MB.")
    parts = usage()
    for part, size in (parts | {f"in all, at {cache_folder()}": sum(parts.values())}).items():
        print(f"{size / 1e6:10,.1f} MB  {part}")


def export(args: Namespace) -> None:
    from harness.models.export import export_onnx

    folder = export_onnx(args.model, args.folder, int8=args.int8)
    print(
        f"Exported. In a suite: {{id: {folder}, backend: onnx}}"
        + "; add variant: int8 for the quantised copy" * args.int8
    )
