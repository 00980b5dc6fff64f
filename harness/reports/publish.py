"""A copy of a run for others to read."""

from pathlib import Path

from harness.errors import ClipcheckError, listing
from harness.records.exhibits import Exhibit, Gallery, Scatter, thumbnails_in
from harness.records.run import RunRecord
from harness.reports.ownership import is_our_picture, is_sealed
from harness.reports.read import RECORD, read_run
from harness.reports.spreadsheet import report_csv
from harness.reports.write import rendered, write_files


def publish(run: RunRecord, folder: Path) -> None:
    """Write the reports without private photos, replacing nothing but an earlier publication."""
    files = rendered(_public(run))
    try:
        _refuse_to_overwrite(folder, files)
    except OSError as error:
        raise ClipcheckError(f"cannot publish to {folder}: {error.strerror}") from error
    write_files(files, folder)


def _public(run: RunRecord) -> RunRecord:
    """A copy without per-sample outcomes, and with only the photos that their suite allows."""
    allowed = {suite.path for suite in run.suites if suite.publish_photos}
    cases = [case.model_copy(update={"outcomes": None}) for case in run.cases]
    for case in cases:
        if case.suite not in allowed:
            case.exhibits = [_without_photos(exhibit) for exhibit in case.exhibits]
    shown = thumbnails_in(exhibit for case in cases for exhibit in case.exhibits)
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


def _refuse_to_overwrite(folder: Path, files: dict[str, bytes]) -> None:
    present = [folder / name for name in files if (folder / name).exists()]
    if foreign := [file.relative_to(folder) for file in present if not _is_ours(file)]:
        raise ClipcheckError(
            f"publishing to {folder} would overwrite {listing(foreign)}, which clipcheck did not "
            "write or which has been edited since; move it away, or choose another folder"
        )
    if folder / RECORD in present and any(case.outcomes for case in read_run(folder).cases):
        raise ClipcheckError(
            f"{folder} holds a stored run, which would lose its photos and outcomes; "
            "publish to another folder"
        )


def _is_ours(file: Path) -> bool:
    if file.name == RECORD:
        try:
            read_run(file)
        except ClipcheckError:
            return False
        return True
    if file.suffix == ".csv":
        return file.read_bytes().startswith(report_csv(RunRecord(complete=False)).strip().encode())
    if file.suffix in (".md", ".html"):
        return is_sealed(file.read_bytes())
    return is_our_picture(file)
