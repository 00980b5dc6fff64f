"""The record as it may be published."""

from collections.abc import Iterator

from harness.records.exhibits import Exhibit, Gallery, Scatter
from harness.records.run import RunRecord


def for_publishing(run: RunRecord) -> RunRecord:
    """A copy without per-sample outcomes, and with only the photos that their suite allows."""
    allowed = {suite.path for suite in run.suites if suite.publish_photos}
    cases = [case.model_copy(update={"outcomes": None}) for case in run.cases]
    for case in cases:
        if case.suite not in allowed:
            case.exhibits = [_without_photos(exhibit) for exhibit in case.exhibits]
    shown = {key for case in cases for exhibit in case.exhibits for key in _thumbnails(exhibit)}
    thumbnails = {key: jpeg for key, jpeg in run.thumbnails.items() if key in shown}
    return run.model_copy(update={"cases": cases, "thumbnails": thumbnails})


def _without_photos(exhibit: Exhibit) -> Exhibit:
    if isinstance(exhibit, Scatter):
        return exhibit.model_copy(update={"photos": []})
    if isinstance(exhibit, Gallery):
        rows = [
            (heading, [photo.model_copy(update={"thumbnail": None}) for photo in photos])
            for heading, photos in exhibit.rows
        ]
        return exhibit.model_copy(update={"rows": rows})
    return exhibit


def _thumbnails(exhibit: Exhibit) -> Iterator[str | None]:
    if isinstance(exhibit, Scatter):
        yield from (key for _, _, key in exhibit.photos)
    elif isinstance(exhibit, Gallery):
        yield from (photo.thumbnail for _, photos in exhibit.rows for photo in photos)
