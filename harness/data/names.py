"""Names of columns, labels and files, compared as a person would."""

import unicodedata
from collections.abc import Iterable

from harness.errors import DataError, suggestion

_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b"))


def tidy(name: str) -> str:
    """In one Unicode form, with single plain spaces and none around it."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_INVISIBLE).split())


def folded(name: str) -> str:
    return tidy(unicodedata.normalize("NFKC", name)).casefold()


def find(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one means, whatever its case and spaces."""
    key = folded(name)
    return next((candidate for candidate in known if folded(candidate) == key), None)


def column_named(name: str, columns: Iterable[str]) -> str:
    known = list(columns)
    if (found := find(name, known)) is None:
        raise DataError(f"there is no column {name!r}{suggestion(name, known)}")
    return found


def writable(text: str) -> str:
    """Without the lone surrogates that undecodable file names and bad JSON escapes leave."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
