"""Telling clipcheck's files from a user's, by a seal made from their content.

A picture has its seal in its name and a page in its last line, so a file that the user wrote,
or edited, is never taken for ours.
"""

from collections.abc import Collection
from pathlib import Path

from harness.reports.text import slug
from harness.storage.hashing import digest

_PICTURES = ("figures/*.svg", "photos/*.jpg")


def _seal(content: bytes) -> str:
    # git may change the line endings of a committed report.
    return digest(b"clipcheck" + content.replace(b"\r\n", b"\n"))[:12]


def picture_path(folder: str, name: str, suffix: str, content: bytes) -> str:
    return f"{folder}/{slug(name) or 'figure'}-{_seal(content)}{suffix}"


def is_our_picture(file: Path) -> bool:
    return file.is_file() and file.stem.endswith(f"-{_seal(file.read_bytes())}")


def remove_pictures(folder: Path, keep: Collection[str]) -> None:
    for pattern in _PICTURES:
        for file in list(folder.glob(pattern)):
            if f"{file.parent.name}/{file.name}" not in keep and is_our_picture(file):
                file.unlink(missing_ok=True)


def _last_line(body: bytes) -> bytes:
    return f"<!-- written by clipcheck {_seal(body)} -->".encode()


def sealed(page: str) -> bytes:
    body = page.rstrip().encode()
    return b"%s\n\n%s\n" % (body, _last_line(body))


def is_sealed(content: bytes) -> bool:
    body, _, last = content.rstrip().rpartition(b"\n")
    return last == _last_line(body.rstrip())
