"""Keeping this machine's paths, and credentials, out of what is recorded."""

import re
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from harness.storage.store import cache_folder

T = TypeVar("T")

_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(\bhttps?://[^\s?#'\"]+)\?[^\s'\"]*[^\s'\".,:;)]")
_ABSOLUTE = re.compile(r"(?<![^\s'\"=(\[])(?:/|[A-Za-z]:[\\/])(?:[^\s'\"/\\:]+[\\/])+")


def scrubbed(value: T) -> T:
    """A copy of a record, a text or a JSON value, with every text in it scrubbed."""
    places = {Path.home(): "~/", cache_folder().absolute(): "<cache>/", Path.cwd(): ""}
    patterns = {
        re.compile(rf"(?<![\w./~…-]){re.escape(str(path))}(?:[\\/]|(?![\w.-]))"): places[path]
        for path in sorted(places, key=lambda path: -len(str(path)))
        if path.parent != path
    }

    def scrub(part: Any) -> Any:
        if isinstance(part, BaseModel):
            return type(part).model_validate(scrub(part.model_dump(mode="json")))
        if isinstance(part, dict):
            return {key: scrub(item) for key, item in part.items()}
        if isinstance(part, list):
            return [scrub(item) for item in part]
        if not isinstance(part, str) or ("/" not in part and "\\" not in part):
            return part
        part = _QUERY.sub(r"\1", _CREDENTIALS.sub("", part))
        for place, short in patterns.items():
            part = place.sub(lambda found: short or "." * (found[0][-1] not in "/\\"), part)  # noqa: B023
        return _ABSOLUTE.sub(_shortened, part)

    return cast(T, scrub(value))


def _shortened(folders: re.Match[str]) -> str:
    """A caption such as /r/aww/ starts at no folder of this machine, and stays as typed."""
    return "…/" if Path(*Path(folders[0]).parts[:2]).exists() else folders[0]
