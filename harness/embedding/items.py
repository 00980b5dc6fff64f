"""What goes into the pipeline, in which batches, and what comes out."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from harness.data.samples import ImageSource, Samples
from harness.errors import DataError
from harness.models.encoder import Modality, Plan
from harness.records.base import Vectors
from harness.records.wording import counted
from harness.storage.hashing import digest

T = TypeVar("T")
_MOST_NAMED = 50


class Item(NamedTuple):
    key: str
    """The hash of its content."""
    content: ImageSource | str
    id: str = ""

    @property
    def name(self) -> str:
        if isinstance(self.content, str):
            return f"the text {self.content[:60] + '...' * (len(self.content) > 60)!r}"
        return self.id


class Batch(NamedTuple):
    keys: list[str]
    vectors: Vectors
    cut: list[bool]
    """Whether each text was cut to the model's context."""
    seconds: float
    """Its decoding, preprocessing and forward pass, without the time it spent queueing."""


@dataclass(frozen=True)
class Items:
    """The images of a dataset, or some texts, with an `Item` made only when it is needed."""

    keys: list[str]
    source: Samples | Sequence[str]

    @staticmethod
    def of(source: Samples | Sequence[str]) -> "Items":
        if isinstance(source, Samples):
            return Items(source.digests, source)
        return Items([digest(text.encode(errors="surrogatepass")) for text in source], source)

    @property
    def modality(self) -> Modality:
        return "image" if isinstance(self.source, Samples) else "text"

    def __getitem__(self, row: int) -> Item:
        if isinstance(self.source, Samples):
            return Item(self.keys[row], self.source.images[row], self.source.ids[row])
        return Item(self.keys[row], self.source[row])

    def in_working_order(self, rows: Iterable[int]) -> list[int]:
        """Texts of a like length need little padding; images are read as they are stored."""
        source = self.source
        if isinstance(source, Samples):
            return list(rows)
        return sorted(rows, key=lambda row: -len(source[row]))

    def refuse_unreadable(self, reasons: dict[str, str]) -> None:
        """Name the samples whose images have these keys, if there are any."""
        if not reasons or not isinstance(self.source, Samples):
            return
        pairs = zip(self.source.ids, self.keys, strict=True)
        lines = list(
            dict.fromkeys(f"{id_}: {reasons[key]}" for id_, key in pairs if key in reasons)
        )
        heading = f"{counted(len(lines), 'image')} of {self.source.name!r} cannot be read"
        if len(lines) > _MOST_NAMED:
            lines[_MOST_NAMED:] = ["and more; `clipcheck validate` lists them"]
        details = textwrap.indent("\n".join(lines), "  ")
        raise DataError(f"{heading}; mend or remove each:\n{details}")


def slices(things: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (things[start : start + size] for start in range(0, len(things), size))


def even_batches(things: Sequence[T], plan: Plan) -> Iterator[Sequence[T]]:
    """Full batches, and then the rest shared out, so that the streams finish together."""
    rest = len(things) % (plan.batch_size * plan.streams)
    yield from slices(things[: len(things) - rest], plan.batch_size)
    if rest:
        yield from slices(things[-rest:], -(-rest // plan.streams))
