"""What a report says of one case: its sentence, exhibits, checks, metrics and notes."""

from harness.records.exhibits import Bars, Exhibit, Gallery, Table
from harness.records.run import CaseRecord, Metric
from harness.records.wording import interval_text, number
from harness.reports.blocks import (
    Badge,
    Block,
    Bullets,
    Fold,
    Grid,
    Line,
    Paragraph,
    Photos,
    Span,
    titled,
)
from harness.reports.pictures import Pictures
from harness.reports.verdict import change_text

_MOST_NAMES = 30
"""A chart with more names than this on an axis is not taken in at a glance."""
_MOST_PHOTOS = 18
"""Rows of a gallery that start after this many photos are folded."""


def case_blocks(case: CaseRecord, pictures: Pictures | None) -> list[Block]:
    blocks: list[Block] = [Paragraph([case.summary])] if case.summary else []
    if case.message and not any(check.status == "failed" for check in case.checks):
        blocks.append(Paragraph([case.message]))
    for exhibit in case.exhibits:
        blocks += _exhibit(exhibit, pictures)
    if case.checks:
        checks: list[Line] = [[Badge(c.status), " · ", c.message] for c in case.checks]
        blocks += [Paragraph([Span("Checks", "strong")]), Bullets(checks)]
    blocks += titled("Metrics", _metrics(case.metrics), most_rows=8)
    if case.notes:
        blocks += [Paragraph([Span("Notes", "strong")]), Bullets([[note] for note in case.notes])]
    return blocks


def _exhibit(exhibit: Exhibit, pictures: Pictures | None) -> list[Block]:
    if isinstance(exhibit, Table):
        return titled(exhibit.title, Grid.of(exhibit))
    if isinstance(exhibit, Gallery):
        return _gallery(exhibit, pictures)
    figure = [pictures.figure(exhibit)] if pictures else []
    if isinstance(exhibit, Bars) and figure and len(exhibit.labels) > _MOST_NAMES:
        return [Fold(f"{exhibit.title} ({len(exhibit.labels)} bars)", figure)]
    return figure


def _gallery(gallery: Gallery, pictures: Pictures | None) -> list[Block]:
    rows = [
        (heading, [(photo, pictures.photo(photo) if pictures else None) for photo in photos])
        for heading, photos in gallery.rows
        if photos
    ]
    if not any(picture for _, photos in rows for _, picture in photos):
        return titled(gallery.title, _gallery_as_table(gallery), most_rows=6)
    shown = count = 0
    while shown < len(rows) and count < _MOST_PHOTOS:
        count += len(rows[shown][1])
        shown += 1
    blocks: list[Block] = [Photos(gallery.title, rows[:shown], gallery.mistakes)]
    if rest := rows[shown:]:
        more = f"{gallery.title}: {len(rest)} more"
        blocks.append(Fold(more, [Photos("", rest, gallery.mistakes)]))
    return blocks


def _gallery_as_table(gallery: Gallery) -> Grid:
    results = {True: "right", False: "wrong", None: ""}
    rows: list[list[Line]] = [
        [["" if place else heading], [photo.name], [photo.caption], [results[photo.right]]]
        for heading, photos in gallery.rows
        for place, photo in enumerate(photos)
    ]
    return Grid(["", "Sample", "Caption", "Result"], rows).without_empty_columns()


def _metrics(metrics: dict[str, Metric]) -> Grid:
    rows: list[list[Line]] = [
        [
            [Span(name, "code")],
            [number(metric.value)],
            [interval_text(metric.interval)],
            [number(metric.change.before)] if metric.change else [],
            _change(metric),
        ]
        for name, metric in metrics.items()
    ]
    columns = ["Metric", "Value", "95% interval", "Baseline", "Change"]
    return Grid(columns, rows, numeric=(1, 3)).without_empty_columns()


def _change(metric: Metric) -> Line:
    if not (metric.change and metric.change.interval):
        return [change_text(metric)]
    interval = interval_text(metric.change.interval, signed=True)
    return [f"{change_text(metric)} ", Span(f"({interval})", "small")]
