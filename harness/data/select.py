"""The keys that apply to any source: which column means what, and which rows are kept."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from harness.data.cells import cell_items, converted, list_text
from harness.data.names import column_named, find, folded, tidy
from harness.data.numbers import parse_numbers
from harness.data.rows import Rows
from harness.data.spec import DatasetSpec, Extremes
from harness.errors import DataError, suggestion

ROLES = ("id", "label", "caption", "group")


def select(rows: Rows, spec: DatasetSpec) -> Rows:
    if spec.decimal:
        rows = replace(rows, dialect=replace(rows.dialect, decimal=spec.decimal))
    rows = replace(rows, frame=_with_roles(rows.frame, spec))
    if "label" in rows.frame and (spec.label or spec.label_separator or not rows.classes):
        rows = _with_classes(rows, spec)
    if "caption" in rows.frame:
        rows = replace(rows, frame=_one_caption_a_row(rows.frame))
    if spec.labels:
        rows = _keep_labels(rows, spec.labels)
    if spec.extremes:
        rows = _keep_extremes(rows, spec.extremes)
    if spec.per_label:
        place = _labels(rows, "per_label").to_frame().groupby("label").cumcount()
        rows = replace(rows, frame=rows.frame[place.to_numpy() < spec.per_label])
    return replace(rows, frame=rows.frame.iloc[: spec.limit])


def _with_roles(frame: pd.DataFrame, spec: DatasetSpec) -> pd.DataFrame:
    """Each role's column under the role's own name, and still under the user's."""
    named = {
        role: frame[column_named(column, frame.columns)]
        for role in ROLES
        if (column := getattr(spec, role))
    }
    spelt = {found: role for role in ROLES if (found := find(role, frame.columns))}
    frame = frame.rename(columns=spelt).assign(**named)
    if "group" in frame:
        # Splitting one group in two by its spelling would leak; joining two costs nothing.
        first: dict[str, str] = {}
        groups = converted(frame["group"], lambda cell: first.setdefault(folded(cell), cell))
        frame = frame.assign(group=pd.array(groups, dtype=str))
    return frame


def _label_cell(labels: list[str]) -> str:
    labels = list(dict.fromkeys(labels))
    is_plain = len(labels) == 1 and cell_items(labels[0]) == labels
    return labels[0] if is_plain else list_text(labels)


def _with_classes(rows: Rows, spec: DatasetSpec) -> Rows:
    shipped = rows.class_names.get(folded(spec.label or "label"), [])
    # Two shipped classes may share a name. They stay two, told apart by their numbers.
    uses = Counter(map(folded, shipped))
    names = [
        tidy(name) if uses[folded(name)] == 1 else f"{tidy(name)} ({number})"
        for number, name in enumerate(shipped)
    ]
    known = {name: name for name in names} | {str(n): name for n, name in enumerate(names)}
    seen: set[str] = set()

    def normal(cell: str) -> str:
        items = cell_items(cell, spec.label_separator)
        labels = ["\n".join(map(tidy, item.splitlines())) for item in items]
        if shipped:
            if unknown := [label for label in labels if label not in known and label != "-1"]:
                raise DataError(f"label {unknown[0]!r} is not among its {len(names)} class names")
            labels = [known[label] for label in labels if label != "-1"]
        seen.update(labels)
        return _label_cell(labels)

    frame = rows.frame.assign(label=pd.array(converted(rows.frame["label"], normal), dtype=str))
    classes = names or sorted(seen - {""})
    spellings: dict[str, str] = {}
    for label in classes:
        if (other := spellings.setdefault(folded(label), label)) != label:
            raise DataError(
                f"the labels {other!r} and {label!r} differ only in case or spacing; "
                "spell them alike, or give them different names"
            )
    notes = rows.notes
    if rows.dialect.piped and (piped := next((name for name in classes if "|" in name), None)):
        notes = [*notes, f"{piped!r} is one label; `label_separator: '|'` would make it several."]
    return replace(
        rows,
        frame=frame,
        classes=classes,
        wordings={label: name for label, name in zip(names, shipped, strict=True) if label != name},
        class_names={key: value for key, value in rows.class_names.items() if key != "label"},
        notes=notes,
    )


def _one_caption_a_row(frame: pd.DataFrame) -> pd.DataFrame:
    if not frame["caption"].str.startswith('["').any():
        return frame
    captions = [cell_items(cell) or [""] for cell in frame["caption"].tolist()]
    repeated = frame.iloc[np.repeat(np.arange(len(frame)), [len(cell) for cell in captions])]
    return repeated.assign(caption=pd.array([c for cell in captions for c in cell], dtype=str))


def _labels(rows: Rows, key: str) -> "pd.Series[str]":
    if "label" not in rows.frame:
        raise DataError(f"`{key}` needs labels: use subfolders, or name a column with `label`")
    return rows.frame["label"]


def _keep_labels(rows: Rows, typed: list[str]) -> Rows:
    cells = _labels(rows, "labels")
    known = {folded(label): label for label in rows.classes}
    for label in typed:
        if folded(label) not in known:
            raise DataError(f"there is no label {label!r}{suggestion(label, rows.classes)}")
    wanted = dict.fromkeys(known[folded(label)] for label in typed)
    kept = converted(cells, lambda cell: _label_cell([x for x in cell_items(cell) if x in wanted]))
    frame = rows.frame.assign(label=pd.array(kept, dtype=str))
    return replace(rows, frame=frame[frame["label"] != ""], classes=list(wanted))


def _keep_extremes(rows: Rows, extremes: Extremes) -> Rows:
    frame, n = rows.frame, extremes.n
    column = column_named(extremes.by, frame.columns)
    if 2 * n > len(frame):
        raise DataError(f"`extremes` needs {2 * n:,} rows for n: {n}, but there are {len(frame):,}")
    values = parse_numbers(
        frame[column].tolist(),
        rows.dialect,
        lambda at: f"the {column} of row {frame.index[at] + 1}",
    )
    order = np.lexsort((frame.index.to_numpy(), values))
    if values[order[n - 1]] == values[order[-n]]:
        raise DataError(
            f"both ends of `extremes` would hold the {column} {values[order[-n]]:g}; lower n"
        )
    labels = [tidy(label) for label in extremes.labels]
    ends = frame.iloc[np.concatenate([order[:n], order[-n:]])]
    ends = ends.assign(label=pd.array([label for label in labels for _ in range(n)], dtype=str))
    return replace(rows, frame=ends, classes=labels, wordings={}, templates=[])
