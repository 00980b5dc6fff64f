"""JSON and JSON Lines tables."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from harness.data.cells import records_frame
from harness.data.tables.grid import Layout, Table, read_text
from harness.errors import DataError


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(key for key, after in pairwise(keys) if key == after)
        raise DataError(f"an object has the key {repeated!r} twice")
    return record


_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_object
)


def json_values(text: str) -> list[Any]:
    """The one value of a JSON file, or the many of JSON Lines. Numbers stay the text typed."""
    values: list[Any] = []
    place = 0
    try:
        while True:
            while text[place : place + 1].isspace():
                place += 1
            if place == len(text):
                return values
            value, place = _DECODER.raw_decode(text, place)
            values.append(value)
    except json.JSONDecodeError as error:
        raise DataError(f"line {error.lineno} is not valid JSON ({error.msg})") from error
    except RecursionError as error:
        raise DataError("its JSON is nested too deeply") from error


def _is_records(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(record, dict) for record in value)


def read_json(path: Path, layout: Layout) -> Table:
    records = json_values(read_text(path, layout.encoding))
    if len(records) == 1 and isinstance(records[0], list):
        records = records[0]
    elif len(records) == 1 and isinstance(records[0], dict):
        inside = [value for value in records[0].values() if value and _is_records(value)]
        if len(inside) > 1:
            raise DataError("it holds several lists of objects; read a COCO file with `coco`")
        records = inside[0] if inside else records
    if not _is_records(records):
        raise DataError("it should hold one object for each sample, in a list or one on each line")
    try:
        return Table(records_frame(record for record in records if record))
    except RecursionError as error:
        raise DataError("its JSON is nested too deeply") from error
