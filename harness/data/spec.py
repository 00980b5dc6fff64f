"""A dataset as the user describes it in a suite."""

from pathlib import Path, PurePosixPath
from string import Formatter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    GetJsonSchemaHandler,
    PositiveInt,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from harness.data.names import folded
from harness.errors import suggestion
from harness.records.base import Spec, Text, Texts, from_suite
from harness.storage.downloads import is_url

BUILTINS = ("builtin:photos", "builtin:fashion")

# Each source's key, and the keys that mean something only beside some sources.
_KEYS_OF_SOURCE = {
    "builtin": set(),
    "parent": set(),
    "hub": {"split", "config", "revision", "image", "optional"},
    "table": {"folder", "download", "optional", "image", "columns", "encoding", "sheet"},
    "items": {"folder", "download", "optional", "image"},
    "shards": {"folder", "download", "optional", "split", "image"},
    "coco": {"folder", "download", "optional", "image"},
    "folder": {"folder", "download", "optional", "encoding"},
}


def _local_path(text: str) -> str:
    if is_url(text):
        raise ValueError("this takes a path, not a URL; fetch an archive with `download`")
    return text.replace("\\", "/")


def _distinct(texts: list[str]) -> list[str]:
    keys = [folded(text) for text in texts]
    if repeated := [text for text, key in zip(texts, keys, strict=True) if keys.count(key) > 1]:
        raise ValueError(f"{repeated[-1]!r} is given twice")
    return texts


Names = Annotated[Texts, AfterValidator(_distinct)]
LocalPath = Annotated[Text, AfterValidator(_local_path)]


def template_fields(template: str) -> list[str]:
    """The names between braces; none where `image` is a plain column name."""
    return [name for _, name, _, _ in Formatter().parse(template) if name is not None]


class Extremes(Spec):
    """Both ends of a numeric column, as two classes."""

    by: Text
    """The numeric column to sort by; ties keep the order of the rows."""
    n: PositiveInt
    """How many rows to keep at each end."""
    labels: Annotated[Names, Field(min_length=2, max_length=2)] = Field(["low", "high"])
    """The labels of the lowest and of the highest rows."""


class DatasetSpec(Spec):
    """Where a dataset's samples come from, and which of them to keep."""

    builtin: Literal["photos", "fashion"] | None = None
    """An embedded set, usually written as the whole value: `builtin:photos`, `builtin:fashion`."""
    parent: Text | None = Field(None, alias="from")
    """Start from another dataset of the suite, or from an embedded set."""
    download: Text | None = None
    """URL of a zip or tar archive, unpacked once into the cache; `folder` is a path inside it."""
    optional: bool = False
    """If the data cannot be fetched, its cases are skipped and reported so."""
    folder: Path | None = None
    """Where the images are. Alone: each subfolder is a label, and `x.txt` captions `x.jpg`."""
    table: LocalPath | None = None
    """A CSV, TSV, text, JSON, JSON Lines, xlsx or Parquet file (or `*.parquet`), from `folder`."""
    columns: Names | None = None
    """Names for the columns of a table that has no header."""
    encoding: Text | None = None
    """The encoding of a text table or of caption files, such as `cp1252`; the default is UTF-8."""
    sheet: Text | None = None
    """The sheet of an xlsx table; the default is the first that has an image column."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a column in which `1,250` could be read either way."""
    items: Annotated[list[dict[str, str | list[str]]], Field(min_length=1)] | None = None
    """Samples written in the suite: each has `image`, and any of `label`, `caption`, `id`, more."""
    hub: Text | None = None
    """A Hugging Face dataset: its id, or a folder that `datasets` can load."""
    config: Text | None = None
    """The configuration of a `hub` dataset that has several."""
    revision: Text | None = None
    """The branch, tag or commit of a `hub` dataset."""
    split: Text | None = None
    """The split of `hub` or `shards`; the default is the only one, or else `test`."""
    shards: LocalPath | None = None
    """WebDataset tars: a folder, a file, or a pattern such as `part-{000..009}.tar` or `*.tar`."""
    coco: LocalPath | None = None
    """A COCO captions file, relative to `folder`."""
    image: Text | None = None
    """The column of images (paths, URLs or bytes), or a template over columns and `{row}`."""
    id: Text | None = None
    """The column of ids; the default is `id`, else the image's path, else the row number."""
    label: Text | None = None
    """The column of labels; the default is `label`."""
    label_separator: Annotated[str, StringConstraints(min_length=1)] | None = None
    """What parts several labels in one cell, such as a semicolon."""
    caption: Text | None = None
    """The column of captions; the default is `caption`."""
    group: Text | None = None
    """The column whose values are never split between training and test; the default is `group`."""
    labels: Names | None = None
    """Keep only the rows with these labels."""
    extremes: Extremes | None = None
    """Keep the lowest and the highest rows of a numeric column, and label them."""
    per_label: PositiveInt | None = None
    """Keep the first n rows of each label."""
    limit: PositiveInt | None = None
    """Keep the first n rows; this removes no rival class from `zero_shot`."""

    @property
    def source(self) -> str:
        """The field that says where the samples come from."""
        return next(key for key in _KEYS_OF_SOURCE if getattr(self, key) is not None)

    def with_folder(self, path: Path | str) -> Self:
        """The same dataset read from a folder of this machine, with nothing to download."""
        folder = Path(path).expanduser().absolute()
        if self.hub:
            return self.model_copy(update={"hub": str(folder), "revision": None, "optional": False})
        cleared = dict.fromkeys(["download", "builtin", "parent"])
        return self.model_copy(update={**cleared, "folder": folder, "optional": False})

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, given: Any) -> Any:
        if isinstance(given, str):
            if not given.startswith("builtin:"):
                raise ValueError(
                    f"write a mapping, such as {{folder: photos}}, or {' or '.join(BUILTINS)}"
                )
            given = {"from": given}
        if not isinstance(given, dict):
            return given
        given = dict(given)
        if str(given.get("from")).startswith("builtin:"):
            name = given.pop("from").replace(" ", "")
            if name not in BUILTINS:
                raise ValueError(f"there is no {name!r}{suggestion(name, BUILTINS)}")
            given["builtin"] = name.removeprefix("builtin:")
        in_a_folder = any(
            given.get(key) for key in ("table", "items", "shards", "coco", "download")
        )
        if in_a_folder and given.get("folder") is None:
            given["folder"] = "."
        return given

    @field_validator("folder", mode="before")
    @classmethod
    def _place_folder(cls, folder: object, info: ValidationInfo) -> object:
        if not isinstance(folder, str | Path):
            return folder
        text = _local_path(str(folder))
        if not text.strip() or "\0" in text:
            raise ValueError("this needs the path of a folder")
        if not info.data.get("download"):
            return from_suite(text, info)
        if text.startswith("/") or ".." in PurePosixPath(text).parts:
            raise ValueError("with `download`, `folder` is a path inside the archive")
        return Path(text)

    @field_validator("hub")
    @classmethod
    def _place_hub(cls, hub: str | None, info: ValidationInfo) -> str | None:
        if hub is None:
            return None
        folder = from_suite(_local_path(hub), info)
        is_path = hub.startswith((".", "/", "\\", "~")) or (len(hub) < 200 and folder.is_dir())
        return str(folder) if is_path else hub

    @field_validator("download")
    @classmethod
    def _check_download(cls, url: str | None) -> str | None:
        if url is not None and not is_url(url):
            raise ValueError("this takes an http or https URL; name local data with `folder`")
        return url

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is no encoding; try cp1252 or utf-16") from None
        return encoding

    @field_validator("image")
    @classmethod
    def _check_template(cls, image: str | None) -> str | None:
        if "" in template_fields(image or ""):
            raise ValueError("name a column between the braces, or write {row}")
        return image

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        given = {key for key, value in self if value is not None and value is not False}
        sources = [key for key in _KEYS_OF_SOURCE if key in given and key != "folder"]
        if len(sources) > 1:
            raise ValueError(f"{_keys(sources, 'and')} are different sources; keep one")
        if not sources and not self.folder:
            raise ValueError(f"a dataset needs {_keys(list(_KEYS_OF_SOURCE)[:0:-1], 'or')}")
        for key in sorted(given - _KEYS_OF_SOURCE[self.source]):
            if owners := [source for source, keys in _KEYS_OF_SOURCE.items() if key in keys]:
                raise ValueError(
                    f"`{key}` does nothing beside {_keys([self.source])}; "
                    f"it goes with {_keys([owner for owner in owners if owner != key], 'or')}"
                )
        if self.optional and not self.download and self.source in ("folder", "shards"):
            raise ValueError("`optional` is for data that is fetched; there is no `download` here")
        if self.table:
            self._check_table_keys(PurePosixPath(self.table).suffix.lower())
        if self.items and not self.image:
            for number, item in enumerate(self.items, 1):
                if "image" not in map(folded, item):
                    raise ValueError(f"item {number} has no `image`")
        return self

    def _check_table_keys(self, suffix: str) -> None:
        workbook = suffix in (".xlsx", ".xlsm")
        if self.sheet and not workbook:
            raise ValueError("`sheet` goes with an xlsx table")
        if self.encoding and (workbook or suffix == ".parquet"):
            raise ValueError(f"`encoding` does nothing for a {suffix} table")
        if self.columns and suffix in (".parquet", ".json", ".jsonl", ".ndjson"):
            raise ValueError(f"`columns` does nothing for a {suffix} table, which names its own")

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: Any, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return {"anyOf": [{"enum": list(BUILTINS)}, handler(core_schema)]}


def _keys(fields: list[str], joiner: str = "") -> str:
    *others, last = (f"`{'from' if field == 'parent' else field}`" for field in fields)
    return f"{', '.join(others)} {joiner} {last}" if others else last
