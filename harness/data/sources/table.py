"""A table of samples: a file, `items` or an embedded set. A column or template gives the image."""

from collections.abc import Sequence
from pathlib import Path
from string import Formatter

import pandas as pd

from harness.data.cells import records_frame
from harness.data.files import NamedImages, existing
from harness.data.names import column_named, find, folded
from harness.data.rows import Images, Rows
from harness.data.select import ROLES
from harness.data.spec import DatasetSpec, template_fields
from harness.data.tables import Layout, Table, open_table
from harness.errors import DataError, listing

BUILTIN = Path(__file__).parents[1] / "builtin"
_DEFAULT_COLUMNS = ("image", "file_name")


def read(spec: DatasetSpec, root: Path) -> Rows:
    typed = str(spec.table)
    is_pattern = "*" in typed and typed.lower().endswith(".parquet")
    return read_file(root / typed if is_pattern else existing(root, typed, "table"), spec, root)


def read_items(spec: DatasetSpec, root: Path) -> Rows:
    return rows_of(Table(records_frame(spec.items or [])), spec, root)


def read_builtin(spec: DatasetSpec, _: Path) -> Rows:
    path = (
        BUILTIN / {"photos": "photos/photos.jsonl", "fashion": "fashion.parquet"}[str(spec.builtin)]
    )
    return read_file(path, spec, path.parent)


def read_file(path: Path, spec: DatasetSpec, root: Path) -> Rows:
    expected = [
        *(template_fields(spec.image) or [spec.image] if spec.image else _DEFAULT_COLUMNS),
        *(getattr(spec, role) or role for role in ROLES),
        *([spec.extremes.by] if spec.extremes else []),
    ]
    layout = Layout(expected, spec.columns, spec.encoding, spec.sheet)
    return rows_of(open_table(path, layout), spec, root)


def rows_of(table: Table, spec: DatasetSpec, root: Path) -> Rows:
    frame = table.frame
    images: Images
    if not len(frame):
        images = NamedImages(root, [])
    elif spec.image and template_fields(spec.image):
        images = NamedImages(root, _filled(spec.image, frame))
    elif (column := _image_column(table, spec.image)) in table.images:
        paths = table.images[column].paths()
        images = table.images[column] if paths is None else NamedImages(root, paths)
    else:
        images = NamedImages(root, frame[column].tolist())
        # Its cells may be absolute paths or signed URLs. As ids, empty ones get the safe names.
        frame = frame.assign(**{column: ""})
        if not spec.id or folded(spec.id) != folded(column):
            frame = frame.drop(columns=column)
    return Rows(
        frame, images, class_names=table.class_names, notes=table.notes, dialect=table.dialect
    )


def _image_column(table: Table, typed: str | None) -> str:
    columns = [*table.images, *table.frame.columns]
    if typed:
        return column_named(typed, columns)
    if len(table.images) == 1:
        return columns[0]
    for name in _DEFAULT_COLUMNS:
        if found := find(name, columns):
            return found
    raise DataError(
        f"the table has no column 'image'; name one of {listing(map(repr, columns), 20)} with "
        "`image`, or give `columns` if it has no header"
    )


def _filled(template: str, frame: pd.DataFrame) -> list[str]:
    texts = [""] * len(frame)
    for literal, name, style, _ in Formatter().parse(template):
        cells: Sequence[str] = [""] * len(frame)
        if name is not None and folded(name) == "row":
            cells = [str(row + 1) for row in range(len(frame))]
        elif name is not None:
            cells = frame[column_named(name, frame.columns)].tolist()
        if style:
            cells = [_styled(cell, style) for cell in cells]
        texts = [text + literal + cell for text, cell in zip(texts, cells, strict=True)]
    return texts


def _styled(cell: str, style: str) -> str:
    """`{row:04d}` pads a whole number."""
    try:
        if len(style) > 4:
            raise ValueError(style)
        return format(int(cell), style)
    except (ValueError, OverflowError) as error:
        raise DataError(f"`image` cannot write {cell!r} as a number with :{style}") from error
