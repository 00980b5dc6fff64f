"""Parquet tables: one file or several. Columns of images stay on disk."""

import json
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from harness.data.cells import cell_text
from harness.data.files import in_order
from harness.data.names import folded, tidy
from harness.data.parquet_images import PackedImages, is_binary
from harness.data.tables.grid import Table
from harness.errors import DataError


def read_parquet(path: Path) -> Table:
    files = [path]
    if not path.is_file():  # A pattern, or the folder that Spark and Dask write.
        folder, pattern = (path, "*.parquet") if path.is_dir() else (path.parent, path.name)
        found = (file for file in folder.iterdir() if fnmatch(file.name, pattern))
        if not (files := in_order(found)):
            raise DataError("there is no such Parquet file")
    try:
        schema = pq.read_schema(files[0])
        if len(set(map(folded, schema.names))) < len(schema.names):
            raise DataError("two of its columns have one name; rename one")
        class_names = _class_names(schema)
        for file in files[1:]:
            other = pq.read_schema(file)
            if not other.equals(schema) or _class_names(other) != class_names:
                raise DataError(f"{file.name} has other columns or classes than {files[0].name}")
        frame = pd.concat([_texts(file) for file in files], ignore_index=True)
    except pa.ArrowException as error:
        raise DataError(f"it is not a readable Parquet file ({type(error).__name__})") from error
    images = {
        tidy(field.name): PackedImages(files, field.name)
        for field in schema
        if _holds_images(field.type)
    }
    return Table(frame, class_names=class_names, images=images)


def _holds_images(kind: Any) -> bool:
    if pa.types.is_struct(kind):
        return any(field.name == "bytes" for field in kind)
    return is_binary(kind)


def _is_text_like(kind: Any) -> bool:
    """Not bytes, and not the vectors that are often stored beside images."""
    if pa.types.is_nested(kind):
        inner = [kind.field(place).type for place in range(kind.num_fields)]
        return not any(map(pa.types.is_floating, inner)) and all(map(_is_text_like, inner))
    return not is_binary(kind)


def _texts(path: Path) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        fields = [field for field in file.schema_arrow if not _holds_images(field.type)]
        names = [field.name for field in fields if _is_text_like(field.type)]
        table = file.read(columns=names, use_pandas_metadata=False)
        columns = {tidy(name): pd.array(_as_text(table[name]), dtype=str) for name in names}
        return pd.DataFrame(columns, index=pd.RangeIndex(file.metadata.num_rows))


def _as_text(column: Any) -> Any:
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")
    return [cell_text(value) for value in column.to_pylist()]


def _class_names(schema: Any) -> dict[str, list[str]]:
    """The names of each `ClassLabel` column, which Hugging Face keeps in the file's metadata."""
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
    except (KeyError, TypeError, ValueError):
        return {}
    found = {}
    for column, feature in features.items():
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            found[folded(column)] = [str(name) for name in feature.get("names", [])]
    return found
