"""Numbers as people write them: `$1,250,000`, `1.250,50 €`, `1e3`."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from harness.data.cells import Dialect
from harness.errors import DataError
from harness.records.base import Floats

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|kr\.?|zł)"
_DRESSED = re.compile(rf"([+-]?) ?({_CURRENCY})? ?([+-]?[0-9.,].*?) ?({_CURRENCY}|%)?")
_OTHER_MARK = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{other} ']\d{{2}})*(?:[{other} ']\d{{3}})+)"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}
_LOOKALIKES = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
_LONGEST = 100


def _undress(cell: str) -> tuple[str, str]:
    """The signed digits and the unit."""
    text = unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES).strip()
    if text.startswith("(") and text.endswith(")"):  # An accountant's minus.
        text = "-" + text[1:-1].strip()
    if len(text) > _LONGEST or not (match := _DRESSED.fullmatch(text)):
        return "", ""
    sign, before, digits, after = match.groups("")
    return sign + digits, before + after


def _read(digits: str, mark: str) -> float:
    if not _PATTERNS[mark].fullmatch(digits):
        return math.nan
    try:
        return float(re.sub(f"[{_OTHER_MARK[mark]} ']", "", digits).replace(mark, "."))
    except ValueError:
        return math.nan


def _plain(cells: Sequence[str]) -> Floats | None:
    """The quick way, for a column that a program wrote."""
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() and not any("_" in cell for cell in cells) else None


def parse_numbers(cells: Sequence[str], dialect: Dialect, where: Callable[[int], str]) -> Floats:
    """One column, read with the one decimal mark that fits all of it.

    `where` names a row for a message.
    """

    def refuse(row: int | np.integer, problem: str) -> DataError:
        return DataError(f"{where(int(row))} is {cells[int(row)]!r}, {problem}")

    points_may_group = dialect.decimal == "," if dialect.decimal else dialect.points_may_group
    if not points_may_group and (plain := _plain(cells)) is not None:
        return plain
    parts = [_undress(cell) for cell in cells]
    readings = np.array([[_read(digits, mark) for digits, _ in parts] for mark in ".,"])
    valid = np.isfinite(readings)
    if not valid.any(axis=0).all():
        raise refuse(valid.any(axis=0).argmin(), "which is not a number")
    units = {unit: row for row, (_, unit) in enumerate(parts) if unit}
    if "%" in units:  # Beside percentages, a bare 0.5 may be a half or half a percent.
        units = {unit: row for row, (digits, unit) in enumerate(parts) if unit or digits != "0"}
    if len(units) > 1:
        first, second = list(units.values())[:2]
        raise refuse(second, f"but another cell is {cells[first]!r}; use one unit")
    point_fits, comma_fits = valid.all(axis=1)
    if not (point_fits or comma_fits):
        first, second = sorted(valid.argmin(axis=1).tolist())
        raise refuse(second, f"but another cell is {cells[first]!r}; use one decimal mark")

    with_point, with_comma = readings
    two_ways = np.flatnonzero(valid.all(axis=0) & (with_point != with_comma)).tolist()

    def ambiguous(row: int, fix: str) -> DataError:
        return refuse(row, f"which may be {with_point[row]:g} or {with_comma[row]:g}; {fix}")

    # Dollars and pounds are written with a point wherever tables are not saved with semicolons.
    settled = dialect.decimal or (units.keys() & {"$", "£"} and not points_may_group)
    if point_fits and comma_fits and two_ways and not settled:
        raise ambiguous(two_ways[0], "set `decimal: '.'` or `decimal: ','` on the dataset")
    values: Floats = with_point
    if comma_fits and (dialect.decimal == "," or not point_fits):
        values = with_comma
        for row in two_ways if dialect.stores_numbers else ():
            if _plain([cells[row]]) is not None:
                raise ambiguous(row, "store the whole column as numbers, not as text")
    return values / 100 if "%" in units else values
