"""A run's reports on disk."""

from pathlib import Path

from harness.errors import ClipcheckError
from harness.records.run import RunRecord
from harness.reports.document import document
from harness.reports.html import html_page
from harness.reports.markdown import markdown_page
from harness.reports.ownership import remove_pictures, sealed
from harness.reports.pictures import Pictures
from harness.reports.read import RECORD
from harness.reports.spreadsheet import report_csv
from harness.storage.atomic import write_atomically


def write_reports(run: RunRecord, folder: Path) -> None:
    """Write report.json, report.md, report.html, report.csv and their pictures.

    report.json says "complete" only while the other files are of the same run: an incomplete
    record is written before them, and a complete one after.
    """
    if not run.complete:
        write_atomically(folder / RECORD, _record(run))
    # A run that has only just begun will want most of the last run's pictures again.
    write_files(rendered(run), folder, tidy=run.complete or bool(run.cases))


def rendered(run: RunRecord) -> dict[str, bytes]:
    """Pictures come first, so that a page never points to one that is not yet there."""
    pictures = Pictures(run.thumbnails)
    report = document(run, pictures)
    return {
        **pictures.files,
        "report.md": sealed(markdown_page(report)),
        "report.html": sealed(html_page(report)),
        "report.csv": report_csv(run).encode(),
        RECORD: _record(run),
    }


def write_files(files: dict[str, bytes], folder: Path, tidy: bool = True) -> None:
    """With `tidy`, our pictures that are not among them are removed."""
    try:
        for name, content in files.items():
            file = folder / name
            if not (file.is_file() and file.read_bytes() == content):
                write_atomically(file, content)
        if tidy:
            remove_pictures(folder, keep=files)
    except OSError as error:
        raise ClipcheckError(f"cannot write reports to {folder}: {error.strerror}") from error


def _record(run: RunRecord) -> bytes:
    return run.model_dump_json(indent=2).encode() + b"\n"
