"""Errors meant for users: each is shown as its message alone, with no traceback."""

import difflib
import importlib
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pydantic import ValidationError

T = TypeVar("T")


class ClipcheckError(Exception):
    """Something the user can mend, with a message that says what and where."""


class SuiteError(ClipcheckError):
    """A suite is invalid. The message has one `file:line:column: problem` line for each fault."""


class DataError(ClipcheckError):
    """A dataset cannot be read, or does not fit the experiment."""


class ModelError(ClipcheckError):
    """A model cannot be loaded, or gave vectors that cannot be scored."""


class DownloadError(ClipcheckError):
    """A model or a dataset could not be fetched."""


class Unavailable(ClipcheckError):
    """An `optional` model or dataset could not be fetched, so its cases are skipped."""


class Failures(dict[str, ClipcheckError]):
    """A step that failed, perhaps after a long wait, fails at once for the next case."""

    def attempt(self, step: str, work: Callable[[], T]) -> T:
        if step in self:
            raise self[step].with_traceback(None)
        try:
            return work()
        except ClipcheckError as error:
            self[step] = error
            raise


def first_complaint(error: "ValidationError") -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: " * bool(place) + first["msg"].removeprefix("Value error, ")


def listing(names: Iterable[object], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the choices."""
    by_folded = {name.casefold(): name for name in known}
    if close := difflib.get_close_matches(typed.casefold(), by_folded, n=1):
        return f"; did you mean {by_folded[close[0]]!r}?"
    return f"; choose from {listing(map(repr, by_folded.values()), 20)}" if by_folded else ""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that comes with one of clipcheck's extras."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ClipcheckError(
            f"{error.name} is not installed; install it with: pip install 'clipcheck[{extra}]'"
        ) from error
