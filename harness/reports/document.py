"""A run as a document: what the Markdown, the HTML and the CI summary all say."""

from collections.abc import Iterator

from harness.records.base import grouped
from harness.records.run import CaseRecord, RunRecord, SuiteRecord
from harness.records.wording import counted
from harness.reports.blocks import (
    Block,
    Chapter,
    Document,
    Heading,
    Line,
    Paragraph,
    Part,
    Section,
    Span,
)
from harness.reports.opening import results_blocks, verdict_blocks
from harness.reports.pictures import Pictures
from harness.reports.provenance import provenance_blocks
from harness.reports.sections import case_blocks
from harness.reports.text import slug
from harness.reports.tradeoff import tradeoff


def document(run: RunRecord, pictures: Pictures | None = None) -> Document:
    """Without `pictures` it has no figures, and its galleries are tables."""
    sections = [
        Section(case, anchor, case_blocks(case, pictures))
        for case, anchor in zip(run.cases, _anchors(run.cases), strict=True)
    ]
    suites = {suite.path: suite for suite in run.suites}
    by_suite = grouped((section.case.suite, section) for section in sections)
    parts = [_part(suites.get(path, SuiteRecord(path=path)), by_suite[path]) for path in by_suite]

    opening = verdict_blocks(run, sections)
    if parts:
        opening.append(Heading(2, "Results"))
    for part, own in zip(parts, by_suite.values(), strict=True):
        opening += _introduction(part, several=len(parts) > 1)
        opening += results_blocks(part.chapters)
        if pictures and (chart := tradeoff([section.case for section in own])):
            opening.append(pictures.figure(chart))
    title = parts[0].title if len(parts) == 1 else "clipcheck report"
    return Document(title, opening, parts, provenance_blocks(run))


def _anchors(cases: list[CaseRecord]) -> Iterator[str]:
    taken: set[str] = set()
    for position, case in enumerate(cases):
        anchor = slug(f"case {case.name}")
        yield f"{anchor}--{position}" if anchor in taken else anchor
        taken.add(anchor)


def _part(suite: SuiteRecord, sections: list[Section]) -> Part:
    # Cases run model by model; a reader wants the order of the suite.
    in_order = sorted(sections, key=lambda section: section.case.line)
    experiments = grouped((section.case.experiment, section) for section in in_order)
    chapters = [
        Chapter(own[0].case.title or name, _about([section.case for section in own]), own)
        for name, own in experiments.items()
    ]
    return Part(suite.title or suite.path, suite.description, chapters)


def _about(cases: list[CaseRecord]) -> Line:
    case = max(cases, key=lambda case: len(case.data))
    line: Line = [Span(case.kind, "code")]
    if case.title and case.experiment != case.kind:
        line.insert(0, f"{case.experiment}: ")
    data = " and ".join(f"{data.name} ({counted(data.samples, 'sample')})" for data in case.data)
    return [*line, f" on {data}" if data else ""]


def _introduction(part: Part, several: bool) -> list[Block]:
    heading: list[Block] = [Heading(3, part.title)] if several else []
    paragraphs = [text for text in part.description.split("\n\n") if text.strip()]
    return heading + [Paragraph([" ".join(text.split())]) for text in paragraphs]
