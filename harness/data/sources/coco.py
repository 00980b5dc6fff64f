"""A COCO captions file: a row for each caption, in the order of its images."""

from pathlib import Path
from typing import Any

from harness.data.cells import records_frame
from harness.data.files import existing
from harness.data.rows import Rows, passed_over
from harness.data.sources.table import rows_of
from harness.data.spec import DatasetSpec
from harness.data.tables import Table
from harness.data.tables.grid import read_text
from harness.data.tables.records import json_values
from harness.errors import DataError, listing


def read(spec: DatasetSpec, root: Path) -> Rows:
    return rows_of(read_captions(existing(root, str(spec.coco), "COCO file")), spec, root)


def read_captions(path: Path) -> Table:
    try:
        (document,) = json_values(read_text(path))
        return _table(document)
    except DataError as error:
        raise DataError(f"{path.name}: {error}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(
            f"{path.name} is not a COCO captions file: it needs `images` with `id` and "
            "`file_name`, and `annotations` with `image_id` and `caption`"
        ) from error


def _table(document: Any) -> Table:
    files = {image["id"]: str(image["file_name"]) for image in document["images"]}
    if len(files) < len(document["images"]):
        raise DataError("two of its images have one id")
    if unknown := [a["image_id"] for a in document["annotations"] if a["image_id"] not in files]:
        raise DataError(f"it has captions for images that it does not list: {listing(unknown)}")
    captions: dict[str, list[object]] = {id: [] for id in files}
    for annotation in document["annotations"]:
        captions[annotation["image_id"]].append(annotation["caption"])
    records = [
        {"file_name": name, "image_id": id, "caption": caption}
        for id, name in files.items()
        for caption in captions[id]
    ]
    if not records:
        raise DataError("it has no captions")
    bare = [Path(name).name for id, name in files.items() if not captions[id]]
    return Table(records_frame(records), notes=passed_over(bare, "image", "with no caption"))
