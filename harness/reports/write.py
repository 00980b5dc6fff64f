"""A run's reports on disk: writing, publishing and reading back."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from harness.errors import ClipcheckError, listing
from harness.records.run import RunRecord
from harness.reports.document import document
from harness.reports.html import html_page
from harness.reports.markdown import markdown_page
from harness.reports.ownership import is_our_picture, is_sealed, remove_pictures, sealed
from harness.reports.pictures import Pictures
from harness.reports.privacy import for_publishing
from harness.reports.spreadsheet import report_csv
from harness.storage.atomic import write_atomically

RECORD = "report.json"
_SCHEMA = RunRecord.model_fields["version"].default


def write_reports(run: RunRecord, folder: Path) -> None:
    """Write report.json, report.md, report.html, report.csv and their pictures.

    report.json says "complete" only while the other files are of the same run: an incomplete
    record is written before them, and a complete one after.
    """
    if not run.complete:
        write_atomically(folder / RECORD, _record(run))
    files = {**_render(run), RECORD: _record(run)}
    with _writing_to(folder):
        _write(files, folder)
        # A run that has only just begun will want most of the last run's pictures again.
        if run.complete or run.cases:
            remove_pictures(folder, keep=files)


def publish(run: RunRecord, folder: Path) -> None:
    """Write the reports without private photos, replacing nothing but an earlier publication."""
    public = for_publishing(run)
    files = {**_render(public), RECORD: _record(public)}
    with _writing_to(folder):
        _refuse_to_overwrite(folder, files)
        _write(files, folder)
        remove_pictures(folder, keep=files)


def read_run(path: Path | str) -> RunRecord:
    """The run stored in a report.json, or in the folder that holds one."""
    file = Path(path) / RECORD if Path(path).is_dir() else Path(path)
    try:
        fields = json.loads(file.read_bytes())
        schema = fields.get("schema") if isinstance(fields, dict) else None
        if not isinstance(schema, int):
            raise ValueError("it has no schema number")
        if schema > _SCHEMA:
            raise ClipcheckError(
                f"{file} was written by a newer clipcheck (schema {schema}; this one reads "
                f"{_SCHEMA}); upgrade clipcheck"
            )
        run = RunRecord.model_validate(fields)
        for thumbnail in run.thumbnails.values():
            base64.b64decode(thumbnail, validate=True)
    except FileNotFoundError:
        raise ClipcheckError(f"no stored run at {file}; make one with: clipcheck run") from None
    except OSError as error:
        raise ClipcheckError(f"cannot read {file}: {error.strerror}") from error
    except ValueError as error:
        raise ClipcheckError(
            f"{file} is damaged, or is not a clipcheck report ({_fault(error)}); "
            "run the suite again"
        ) from error
    return run


def _fault(error: ValueError) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return str(error)


def _record(run: RunRecord) -> bytes:
    return run.model_dump_json(indent=2).encode() + b"\n"


def _render(run: RunRecord) -> dict[str, bytes]:
    """Pictures come first, so that a page never points to one that is not yet there."""
    pictures = Pictures(run.thumbnails)
    report = document(run, pictures)
    return {
        **pictures.files,
        "report.md": sealed(markdown_page(report)),
        "report.html": sealed(html_page(report)),
        "report.csv": report_csv(run).encode(),
    }


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClipcheckError(f"cannot write reports to {folder}: {error.strerror}") from error


def _write(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        file = folder / name
        if not (file.is_file() and file.read_bytes() == content):
            write_atomically(file, content)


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
