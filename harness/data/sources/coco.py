"""A COCO captions file: a row for each caption, in the order of its images."""

from pathlib import Path
from typing import Any

from harness.data.cells import records_frame
from harness.data.files import NamedImages, existing
from harness.data.rows import Rows, passed_over
from harness.data.spec import DatasetSpec
from harness.data.tables.grid import read_text
from harness.data.tables.records import json_values
from harness.errors import DataError, listing


def read(spec: DatasetSpec, root: Path) -> Rows:
    path = existing(root, str(spec.coco), "COCO file")
    try:
        (document,) = json_values(read_text(path))
        return _rows(document, root)
    except DataError as error:
        raise DataError(f"{path.name}: {error}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(
            f"{path.name} is not a COCO captions file: it needs `images` with `id` and "
            "`file_name`, and `annotations` with `image_id` and `caption`"
        ) from error


def _rows(document: Any, root: Path) -> Rows:
    files = {image["id"]: str(image["file_name"]) for image in document["images"]}
    if len(files) < len(document["images"]):
        raise DataError("two of its images have one id")
    captions: dict[str, list[dict[str, object]]] = {id: [] for id in files}
    if unknown := [a["image_id"] for a in document["annotations"] if a["image_id"] not in files]:
        raise DataError(f"it has captions for images that it does not list: {listing(unknown)}")
    for annotation in document["annotations"]:
        id = annotation["image_id"]
        captions[id].append({"caption": annotation["caption"], "image_id": id})
    bare = [Path(name).name for id, name in files.items() if not captions[id]]
    return Rows(
        records_frame(record for records in captions.values() for record in records),
        NamedImages(root, [files[id] for id, records in captions.items() for _ in records]),
        notes=passed_over(bare, "image", "with no caption"),
    )
