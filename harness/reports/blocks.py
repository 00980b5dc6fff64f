"""What a report is made of, before it is written as Markdown or HTML. No text here is escaped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from harness.records.exhibits import Photo, Table
from harness.records.run import CaseRecord
from harness.reports.text import cell_text
from harness.reports.verdict import Tone


@dataclass(frozen=True)
class Span:
    text: str
    style: Literal["strong", "code", "small"]


@dataclass(frozen=True)
class Link:
    text: str
    anchor: str


@dataclass(frozen=True)
class Badge:
    tone: Tone

    @property
    def text(self) -> str:
        return self.tone.replace("_", " ")


Inline = str | Span | Link | Badge
Line = list[Inline]


@dataclass(frozen=True)
class Picture:
    path: str
    """Relative to the report."""
    content: bytes


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Banner:
    tone: Tone
    text: str


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Bullets:
    lines: list[Line]


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Grid:
    columns: list[str]
    rows: list[list[Line]]
    numeric: Sequence[int] = ()
    """The columns that align to the right."""

    @classmethod
    def of(cls, table: Table) -> "Grid":
        texts = {i for row in table.rows for i, value in enumerate(row) if isinstance(value, str)}
        return cls(
            table.columns,
            [[[cell_text(value)] for value in row] for row in table.rows],
            [i for i in range(len(table.columns)) if i not in texts],
        )

    def without_empty_columns(self) -> "Grid":
        kept = [i for i in range(len(self.columns)) if any(any(row[i]) for row in self.rows)]
        return Grid(
            [self.columns[i] for i in kept],
            [[row[i] for i in kept] for row in self.rows],
            [place for place, i in enumerate(kept) if i in self.numeric],
        )


@dataclass(frozen=True)
class Figure:
    title: str
    picture: Picture


@dataclass(frozen=True)
class Photos:
    title: str
    rows: list[tuple[str, list[tuple[Photo, Picture | None]]]]
    mistakes: bool


@dataclass(frozen=True)
class Fold:
    """Blocks that are hidden until the reader opens them."""

    title: str
    blocks: list["Block"]


Block = Heading | Banner | Paragraph | Bullets | Command | Grid | Figure | Photos | Fold


@dataclass(frozen=True)
class Section:
    """All that is said of one case."""

    case: CaseRecord
    anchor: str
    blocks: list[Block]


@dataclass(frozen=True)
class Chapter:
    """One experiment, with a section for each model."""

    title: str
    about: Line
    sections: list[Section]


@dataclass(frozen=True)
class Part:
    """One suite's experiments."""

    title: str
    description: str
    chapters: list[Chapter]


@dataclass(frozen=True)
class Document:
    title: str
    opening: list[Block]
    parts: list[Part]
    closing: list[Block]


def titled(title: str, grid: Grid, most_rows: int = 12) -> list[Block]:
    """A table under its title, folded if it is long."""
    if not grid.rows:
        return []
    if len(grid.rows) > most_rows:
        return [Fold(f"{title} ({len(grid.rows):,} rows)", [grid])]
    return [Paragraph([Span(title, "strong")]), grid]
