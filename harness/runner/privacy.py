"""Keeping this machine's paths, and credentials, out of what is recorded."""

import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from harness.storage.store import cache_folder

R = TypeVar("R", bound=BaseModel)

_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(\bhttps?://[^\s?#'\"]+)\?[^\s'\"]*[^\s'\".,:;)]")
_ABSOLUTE = re.compile(r"(?<![^\s'\"=(\[])(?:/|[A-Za-z]:[\\/])(?:[^\s'\"/\\:]+[\\/])+")


class Scrubber:
    def __init__(self) -> None:
        places = {
            Path.home(): "~/",
            cache_folder().absolute(): "<cache>/",
            Path.cwd(): "",
        }
        ordered = sorted(places.items(), key=lambda place: -len(str(place[0])))
        self._places = [
            (re.compile(rf"(?<![\w./~…-]){re.escape(str(path))}(?:[\\/]|(?![\w.-]))"), short)
            for path, short in ordered
            if path.parent != path
        ]

    def text(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        text = _QUERY.sub(r"\1", _CREDENTIALS.sub("", text))
        for place, short in self._places:
            text = place.sub(lambda found: short or "." * (found[0][-1] not in "/\\"), text)  # noqa: B023
        return _ABSOLUTE.sub(_shortened, text)

    def record(self, record: R) -> R:
        return type(record).model_validate(self.value(record.model_dump(mode="json")))

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def _shortened(folders: re.Match[str]) -> str:
    """A caption such as /r/aww/ starts at no folder of this machine, and stays as typed."""
    return "…/" if Path(*Path(folders[0]).parts[:2]).exists() else folders[0]
