"""A document as GitHub's Markdown."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import assert_never

from harness.records.exhibits import Photo, Table
from harness.reports import blocks as b
from harness.reports.escaping import in_html, in_markdown
from harness.reports.text import one_line, visible
from harness.reports.verdict import Tone

_MARKS: dict[Tone, str] = {
    "passed": "✅",
    "measured": "📏",
    "failed": "❌",
    "error": "❗",
    "skipped": "⏩",
    "incomplete": "🚧",
    "not_comparable": "❔",
}
_PHOTOS_ACROSS = 6


def markdown_page(document: b.Document) -> str:
    return "\n\n".join(markdown_pieces(document, links=True))


def table_markdown(table: Table) -> str:
    """The table alone, without its title."""
    return _Writer(links=False).block(b.Grid.of(table))


def markdown_pieces(document: b.Document, links: bool) -> Iterator[str]:
    """The page in pieces, after any of which it may be cut."""
    writer = _Writer(links)
    yield from map(writer.block, [b.Heading(1, document.title), *document.opening])
    several = len(document.parts) > 1
    for part in document.parts:
        if several:
            yield writer.block(b.Heading(2, part.title))
        for chapter in part.chapters:
            yield from writer.chapter(chapter, level=3 if several else 2)
    yield from map(writer.block, document.closing)


@dataclass(frozen=True)
class _Writer:
    links: bool

    def chapter(self, chapter: b.Chapter, level: int) -> Iterator[str]:
        first = chapter.sections[0]
        yield f"{'#' * level} {self._anchor(first)}{in_markdown(chapter.title)}"
        if len(chapter.sections) == 1:
            status: b.Line = [b.Badge(first.case.status), f" · {first.case.model} · "]
            yield self.line(status + chapter.about)
            yield from map(self.block, first.blocks)
            return
        yield self.line(chapter.about)
        for section in chapter.sections:
            anchor = "" if section is first else self._anchor(section)
            name = self.line([f"{section.case.model} · ", b.Badge(section.case.status)])
            yield f"{'#' * (level + 1)} {anchor}{name}"
            yield from map(self.block, section.blocks)

    def _anchor(self, section: b.Section) -> str:
        return f'<a name="{section.anchor}"></a>' if self.links else ""

    def block(self, block: b.Block) -> str:
        match block:
            case b.Heading(level, text):
                return f"{'#' * level} {in_markdown(text)}"
            case b.Banner(tone, text):
                return f"{_MARKS[tone]} **{tone.capitalize()}.** {in_markdown(text)}"
            case b.Paragraph(line):
                return self.line(line)
            case b.Bullets(lines):
                return "\n".join(f"- {self.line(line)}" for line in lines)
            case b.Command(text):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
                return f"{fence}sh\n{visible(text)}\n{fence}"
            case b.Grid():
                return self._grid(block)
            case b.Figure(title, picture):
                caption = self.line([b.Span(title, "strong")])
                return f'{caption}\n\n<img src="{picture.path}" alt="{_attribute(title)}">'
            case b.Photos():
                return "\n\n".join(self._photos(block))
            case b.Fold(title, blocks):
                inside = "\n\n".join(map(self.block, blocks))
                return f"<details><summary>{in_html(title)}</summary>\n\n{inside}\n\n</details>"
        assert_never(block)

    def line(self, line: b.Line) -> str:
        return "".join(map(self._inline, line)).strip(" ")

    def _inline(self, inline: b.Inline) -> str:
        match inline:
            case str():
                return in_markdown(inline)
            case b.Badge(tone):
                return f"{_MARKS[tone]}&nbsp;{inline.text}"
            case b.Link(text, anchor):
                return f"[{in_markdown(text)}](#{anchor})" if self.links else in_markdown(text)
            case b.Span("", _):
                return ""
            case b.Span(text, "code") if re.fullmatch(r"\w[\w./:@\[\]-]*", text):
                return f"`{text}`"
            case b.Span(text, "strong") if text[0].isalnum() and text[-1].isalnum():
                return f"**{in_markdown(text)}**"
        tag = {"strong": "b", "code": "code", "small": "sub"}[inline.style]
        return f"<{tag}>{in_markdown(inline.text)}</{tag}>"

    def _grid(self, grid: b.Grid) -> str:
        rule = ["--:" if i in grid.numeric else "---" for i in range(len(grid.columns))]
        rows = [[self.line(cell) for cell in row] for row in grid.rows]
        header = [in_markdown(column) for column in grid.columns]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def _photos(self, photos: b.Photos) -> Iterator[str]:
        if photos.title:
            yield self.line([b.Span(photos.title, "strong")])
        for heading, row in photos.rows:
            if heading:
                yield self.line([heading])
            cells = [_photo_cell(photo, picture) for photo, picture in row]
            starts = range(0, len(cells), _PHOTOS_ACROSS)
            lines = ("\n".join(cells[start : start + _PHOTOS_ACROSS]) for start in starts)
            yield "<table>\n" + "".join(f"<tr>\n{line}\n</tr>\n" for line in lines) + "</table>"


def _attribute(text: str) -> str:
    return html.escape(one_line(text))


def _photo_cell(photo: Photo, picture: b.Picture | None) -> str:
    mark = "" if photo.right is None else f"{_MARKS['passed' if photo.right else 'failed']} "
    # A long file name that could not wrap would squeeze the photos beside it.
    name = "<wbr>".join(map(in_html, re.split(r"(?<=[/_])", photo.name)))
    lines = [mark + in_html(photo.caption), f"<sub>{name}</sub>"]
    if picture:
        lines.insert(0, f'<img src="{picture.path}" alt="{_attribute(photo.name)}" width="110">')
    return f'<td align="center" valign="top" width="136">{"<br>".join(filter(None, lines))}</td>'
