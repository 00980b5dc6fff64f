"""Users' text, made safe to show in any output."""

import re

from harness.records.wording import number

# Control characters but for tab and newline, line separators, bidi controls, and what XML forbids.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufeff\ufffe\uffff]"
)


def _escaped(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def visible(text: str) -> str:
    """The text, with each character that would act instead of showing written as its escape."""
    return _ACTIVE.sub(_escaped, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return re.sub(r"[\n\t]", _escaped, visible(text))


def cell_text(value: str | float | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else number(value)


def slug(text: str) -> str:
    """Part of a file name or an anchor. It may be empty."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:48].strip("-")
