"""Writes that leave the old file or the new one, whole."""

import os
import uuid
from pathlib import Path

from harness.errors import ClipcheckError


def write_atomically(path: Path, content: bytes | str) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ClipcheckError(f"cannot write {path}: {error.strerror}") from error
