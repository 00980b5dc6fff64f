"""Which dataset keys fit a folder, for `clipcheck init`."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from harness.data import tables
from harness.data.files import shown, walk
from harness.data.names import find, folded
from harness.data.select import ROLES
from harness.data.sources.coco import read_captions
from harness.data.sources.folder import METADATA, caption_files, is_image
from harness.data.sources.shards import TAR_ENDINGS
from harness.errors import DataError, listing
from harness.storage.downloads import is_url

Keys = dict[str, str | list[str]]
ShortForms = dict[str, list[tuple[str, str]]]

_IMAGE_NAMES = ("image", "file_name", "filename", "file", "path", "photo", "img", "url")
_LIKELY = {
    "label": ("label", "class", "category", "labels", "class_name", "species", "breed", "type"),
    "caption": ("caption", "text", "captions", "description", "sentence", "alt", "title"),
}
_SPLITS = ("test", "val", "valid", "validation", "train")
_MOST_TRIED = 20
_ROWS_TRIED = 200


@dataclass(frozen=True)
class Survey:
    keys: Keys
    """The dataset's keys beside `folder`; none where the folder alone is the source."""
    found: str
    """What the keys rest on, as a phrase for a comment."""
    inside: str = ""
    """The subfolder to give as `folder`, where the labels lie one level down, as in `test/cat`."""


def survey(folder: Path) -> Survey:
    """The first layout that fits: shards, then a table or COCO file, then the images alone."""
    if not folder.is_dir():
        raise DataError(f"there is no folder {str(folder)!r}")
    files = sorted(walk(folder), key=lambda name: (name.count("/"), shown(name)))
    images = [name for name in files if is_image(name)]
    others = [name for name in files if not is_image(name)]
    tars = [name for name in others if name.lower().endswith(TAR_ENDINGS)]
    if tars and not images:
        return Survey({"shards": _preferring_test(tars)}, "WebDataset shards")
    sidecars = set(filter(None, caption_files(images, others)))
    candidates = [
        name for name in others if name.lower().endswith(tables.SUFFIXES) and name not in sidecars
    ]
    candidates.sort(key=lambda name: "test" not in name.lower())
    for name in candidates[:_MOST_TRIED]:
        if fit := _as_coco(folder, name, images) or _as_table(folder, name, images, candidates):
            unread = [other for other in candidates if other.endswith((".csv", ".tsv", ".xlsx"))]
            if unread := [other for other in unread if other != name and "table" in fit.keys]:
                return replace(fit, found=f"{fit.found} (`table:` could also be {listing(unread)})")
            return fit
    if not images:
        raise DataError(f"there are no images, shards or tables of images in {str(folder)!r}")
    if inside := _wrapper(images):
        deeper = survey(folder / inside)
        return replace(deeper, inside=posixpath.join(inside, deeper.inside).rstrip("/"))
    labelled = ", labelled by subfolder" if any("/" in name for name in images) else ""
    return Survey({}, f"images{labelled}{', with caption files' if sidecars else ''}")


def _wrapper(images: list[str]) -> str:
    """The top subfolder to look into, where those are splits or there is only one."""
    tops = {folded(top): top for top in {name.partition("/")[0] for name in images}}
    if not all("/" in name for name in images):
        return ""
    if len(tops) == 1:
        return next(iter(tops.values()))
    return next(tops[name] for name in _SPLITS if name in tops) if set(tops) <= set(_SPLITS) else ""


def _preferring_test(tars: list[str]) -> str:
    folders = [posixpath.dirname(name) or "." for name in tars]
    return next((name for name in folders if posixpath.basename(name) == "test"), folders[0])


def _as_coco(folder: Path, name: str, images: list[str]) -> Survey | None:
    if name.lower().endswith(".json"):
        with suppress(DataError):
            if image := _image_key(read_captions(folder / name).frame[["file_name"]], images):
                keys: Keys = (
                    {"coco": name} if image == "file_name" else {"coco": name, "image": image}
                )
                return Survey(keys, "COCO captions")
    return None


def _as_table(folder: Path, name: str, images: list[str], siblings: list[str]) -> Survey | None:
    layout = tables.Layout([*_IMAGE_NAMES, *ROLES])
    try:
        table = tables.open_table(folder / name, layout)
    except DataError as error:
        # It may hold the labels, and a suite written without them would mislead.
        if name.lower().endswith((".csv", ".tsv", ".xlsx")):
            raise DataError(f"{error}; or move it out of the folder") from error
        return None
    frame = table.frame
    if posixpath.basename(name).lower() in METADATA and find("file_name", frame.columns):
        return Survey(dict(_roles(frame, "file_name")), f"images described by {name}")
    keys: Keys = {"table": name}
    if any(map(is_image, frame.columns)):  # What was taken for a header is the first sample.
        columns = [f"column_{place}" for place in range(1, len(frame.columns) + 1)]
        keys["columns"] = columns
        frame = tables.read_table(folder / name, columns)
    if table.images:
        keys["table"] = _all_parts(name, siblings)
        image = find("image", table.images) or next(iter(table.images))
    elif not (image := _image_key(frame, images)):
        return None
    if folded(image) != "image":
        keys["image"] = image
    if (id := find("id", frame.columns)) and frame[id].duplicated().any() and image in frame:
        keys["id"] = image
    return Survey(keys | dict(_roles(frame, image)), f"the table {name}")


def _all_parts(name: str, siblings: list[str]) -> str:
    """`test-*.parquet` for the hub's `test-00000-of-00002.parquet`."""
    split = name.partition("-00000-of-")[0]
    parts = [other for other in siblings if other.startswith(f"{split}-")]
    return f"{split}-*.parquet" if len(parts) > 1 else name


def _image_key(frame: pd.DataFrame, images: list[str]) -> str:
    """The column, or a template over one, that names the most images, and one in most rows."""
    # Each way to abbreviate an image's path, and what then goes before and after it.
    short_forms: ShortForms = {}
    for path in images:
        stem, suffix = posixpath.splitext(path)
        for cut in (0, *(place + 1 for place, letter in enumerate(path) if letter == "/")):
            short_forms.setdefault(folded(path[cut:]), []).append((path[:cut], ""))
            short_forms.setdefault(folded(stem[cut:]), []).append((path[:cut], suffix))
    usable = [name for name in frame.columns if not set(name) & set("{}:!")]
    usable.sort(key=lambda name: find(name, _IMAGE_NAMES) is None)
    head = frame[usable].head(_ROWS_TRIED)
    named: dict[str, list[str]] = {}
    for cells in head.itertuples(index=False):
        for key, image in _images_named(dict(zip(usable, cells, strict=True)), short_forms):
            named.setdefault(key, []).append(image)
    fitting = [key for key, found in named.items() if 2 * len(found) > len(head)]
    return max(fitting, key=lambda key: len(set(named[key])), default="")


def _images_named(row: dict[str, str], short_forms: ShortForms) -> Iterator[tuple[str, str]]:
    """Each value of `image` that would give this row an image, and that image."""
    for column, cell in row.items():
        path = cell.replace("\\", "/").removeprefix("./")
        is_far = is_url(path) or posixpath.isabs(path)
        if is_far and (is_image(path.partition("?")[0]) or find(column, _IMAGE_NAMES)):
            yield column, path
        for before, after in short_forms.get(folded(path), [])[:_MOST_TRIED]:
            image = before + path + after
            yield f"{before}{{{column}}}{after}" if before or after else column, image
            for other, value in row.items():
                if value and f"/{before}".endswith(f"/{value}/"):
                    yield f"{before[: -len(value) - 1]}{{{other}}}/{{{column}}}{after}", image


def _roles(frame: pd.DataFrame, image: str) -> Iterator[tuple[str, str]]:
    """The label and caption columns: by their names, or else by what they hold."""
    free = [name for name in frame.columns if name != image and not find(name, ["id", "group"])]
    named = {
        role: next(filter(None, (find(name, free) for name in names)), None)
        for role, names in _LIKELY.items()
    }
    for role, column in named.items():
        unnamed = (name for name in free if name not in named.values())
        column = column or next(
            (name for name in unnamed if _looks_like(frame[name]) == role), None
        )
        if column and folded(column) != role:
            yield role, column


def _looks_like(cells: "pd.Series[str]") -> str:
    if not len(cells) or (cells == "").any() or not cells.str.contains(r"[^\d\s.,$€£%+-]").all():
        return ""
    if cells.head(_ROWS_TRIED).str.count(" ").mean() >= 2:
        return "caption"
    is_split = set(map(folded, cells.unique())) <= set(_SPLITS)
    return "label" if 2 <= cells.nunique() <= len(cells) / 2 and not is_split else ""
