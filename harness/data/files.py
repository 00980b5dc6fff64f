"""Images named by a path or a URL: found as the user typed them, and hashed once."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from harness.data.names import folded, writable
from harness.data.remote import fetch_images, url_name
from harness.data.rows import Gathered
from harness.errors import DataError, listing
from harness.records.base import Integers, grouped
from harness.records.wording import counted
from harness.storage.downloads import is_url
from harness.storage.stamps import hash_files

MAX_FILE_BYTES = 2 * 1024**3
MOST_LISTED = 200
_MOST_SEARCHED = 20_000
_JUNK = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"})


def is_junk(name: str) -> bool:
    """Hidden, or left behind by an operating system."""
    return name.startswith(".") or name.lower() in _JUNK


def shown(path: str) -> str:
    return unicodedata.normalize("NFC", writable(path))


@dataclass(frozen=True, slots=True)
class ImageFile:
    path: str

    def read(self) -> bytes:
        try:
            with open(self.path, "rb", buffering=0) as file:  # noqa: PTH123
                return file.readall()
        except OSError as error:
            raise DataError(f"it cannot be read ({error.strerror})") from error


def walk(folder: Path, prefix: str = "", above: tuple[Path, ...] = ()) -> Iterator[str]:
    """The relative path of every file that is no junk, through links but not round them."""
    if (real := folder.resolve()) in above:
        return
    try:
        entries = [entry for entry in os.scandir(folder) if not is_junk(entry.name)]
    except OSError as error:
        raise DataError(f"cannot list the folder {folder.name!r}: {error.strerror}") from error
    for entry in entries:
        if entry.is_dir():
            yield from walk(folder / entry.name, f"{prefix}{entry.name}/", (*above, real))
        else:
            yield prefix + entry.name


def in_order(paths: Iterable[Path]) -> list[Path]:
    """Without junk, and with 2.tar before 10.tar."""
    visible = [path for path in paths if not is_junk(path.name)]
    return sorted(visible, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


class _Listing:
    """The names in one folder."""

    def __init__(self, folder: Path) -> None:
        try:
            self._names = set(os.listdir(folder))  # noqa: PTH208
        except (OSError, ValueError):
            self._names = set()

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        return grouped((folded(name), name) for name in sorted(self._names))

    def match(self, typed: str) -> str:
        if typed in self._names:
            return typed
        close = self._spellings.get(folded(typed), [typed])
        close = [name for name in close if shown(name) == shown(typed)] or close
        if len(close) > 1:
            raise DataError(f"{typed!r} could be {close[0]!r} or {close[1]!r}; type it exactly")
        return close[0]


class Finder:
    """Finds files whatever the slashes, letter case, stray spaces or Unicode form of a path."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[str, _Listing] = {}

    def spelling(self, typed: str) -> str:
        """The path as it is on disk; as typed, where nothing is there."""
        found = ""
        if "\\" in typed and not os.path.lexists(f"{self._root}/{typed}"):
            typed = typed.replace("\\", "/")
        for number, part in enumerate(typed.split("/")):
            if part == "." or (number and not part):
                continue
            if found not in self._listings:
                self._listings[found] = _Listing(self._root / found)
            found += self._listings[found].match(part) + "/"
        return found[:-1]


def existing(root: Path, typed: str, what: str) -> Path:
    """The file or folder that a suite's key names."""
    path = root / Finder(root).spelling(typed)
    if not os.path.exists(path):  # noqa: PTH110 - it is False for names that no file can have
        start = "the suite's folder" if what == "folder" else "`folder`"
        looked = os.path.normpath(path)
        raise DataError(
            f"there is no {what} {path.name!r} at {looked}; its path starts from {start}"
        )
    return path


@dataclass(frozen=True)
class NamedImages:
    root: Path
    references: Sequence[str]
    """For each row, a URL or a path from `root`."""

    def gather(self, rows: Integers) -> Gathered:
        references = [self.references[row] for row in rows.tolist()]
        if "" in references:
            empty = [row + 1 for row, text in zip(rows, references, strict=True) if not text]
            raise DataError(f"no image is named in row {listing(empty)}")
        distinct = dict.fromkeys(references)
        urls = [text for text in distinct if is_url(text)]
        paths = fetch_images(urls)
        finder = Finder(self.root)
        spellings = {text: finder.spelling(text) for text in distinct if text not in paths}
        root = str(self.root)
        paths |= {text: os.path.join(root, path) for text, path in spellings.items()}  # noqa: PTH118
        names = self._names(spellings) | {url: url_name(url) for url in urls}
        digests, problems = hash_files(paths.values(), MAX_FILE_BYTES)
        if failed := {text: problems[path] for text, path in paths.items() if path in problems}:
            listed = [
                names[text] + ("" if isinstance(why, FileNotFoundError) else f" ({why.strerror})")
                for text, why in failed.items()
            ]
            first = next(iter(failed))
            raise DataError(
                f"{counted(len(failed), 'image is', 'images are')} missing or unreadable (paths "
                f"start from {self.root.resolve().name!r}): {listing(listed, MOST_LISTED)}\n"
                + self._advice(names[first], rows[references.index(first)] + 1)
            )
        return Gathered(
            [names[text] for text in references],
            [ImageFile(paths[text]) for text in references],
            [digests[paths[text]] for text in references],
        )

    def _advice(self, name: str, row: int) -> str:
        """A table often leaves out the extension or the subfolder."""
        with suppress(DataError):
            for path in islice(walk(self.root), _MOST_SEARCHED):
                stem, suffix = posixpath.splitext(path)
                for whole, end in ((path, ""), (stem, suffix)):
                    if path != name and f"/{whole}".endswith(f"/{name}"):
                        template = f"{whole.removesuffix(name)}{{COLUMN}}{end}"
                        return f'there is {path!r}: write `image: "{template}"` with your column'
        return f"the first is in row {row:,} of the data; mend or remove it"

    def _names(self, spellings: dict[str, str]) -> dict[str, str]:
        """Paths from the root; for absolute ones outside it, from the folder that they share."""
        root = self.root.resolve().as_posix().rstrip("/") + "/"
        typed_root = self.root.as_posix().rstrip("/") + "/"
        names = {
            text: path.removeprefix(typed_root).removeprefix(root)
            for text, path in spellings.items()
        }
        outside = {
            text: "/" + name.lstrip("/")
            for text, name in names.items()
            if name.startswith("/") or name[1:3] == ":/"
        }
        if outside:
            shared = posixpath.commonpath([posixpath.dirname(path) for path in outside.values()])
            names |= {text: path.removeprefix(shared).lstrip("/") for text, path in outside.items()}
        return {text: shown(name) for text, name in names.items()}
