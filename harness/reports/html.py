"""A document as one HTML page that needs no other file."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from harness.reports.blocks import Document, Picture
from harness.reports.text import visible
from harness.reports.verdict import WORST_FIRST, headline

_PAGE = Path(__file__).with_name("page")


def html_page(document: Document) -> str:
    script = (_PAGE / "report.js").read_text("utf-8")
    cases = [s.case for part in document.parts for c in part.chapters for s in c.sections]
    statuses = {case.status for case in cases}
    return _template().render(
        document=document,
        statuses=[status for status in WORST_FIRST if status in statuses],
        models=list(dict.fromkeys(case.model for case in cases)),
        style=Markup((_PAGE / "report.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.filters.update(
        kind=lambda value: type(value).__name__, data_url=_data_url, headline=headline
    )
    return environment.get_template("report.html")


def _data_url(picture: Picture) -> Markup:
    media = "svg+xml" if picture.path.endswith(".svg") else "jpeg"
    return Markup(f"data:image/{media};base64,{base64.b64encode(picture.content).decode()}")
