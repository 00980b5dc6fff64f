"""The top of a report: the verdict, what went wrong, and the table of results."""

from harness.records.base import grouped
from harness.records.run import CaseRecord, RunRecord
from harness.records.wording import counted, interval_text, number
from harness.reports.blocks import (
    Badge,
    Banner,
    Block,
    Bullets,
    Chapter,
    Fold,
    Grid,
    Heading,
    Line,
    Link,
    Paragraph,
    Section,
    Span,
)
from harness.reports.verdict import change_text, headline, outcome, tally

_MOST_LINES = 6


def verdict_blocks(run: RunRecord, sections: list[Section]) -> list[Block]:
    verdict = run.verdict
    blocks: list[Block] = [Banner(outcome(run), tally(run))]
    if remarks := [*verdict.problems, *verdict.notes]:
        blocks.append(Bullets([[remark] for remark in remarks]))
    for names, words in (verdict.not_reached, "never reached"), (verdict.deselected, "deselected"):
        if names:
            listed = Bullets([[Span(name, "code")] for name in names])
            blocks.append(Fold(f"{counted(len(names), 'case')} {words}", [listed]))
    for title, statuses in ("Failures", ("failed", "error")), ("Skipped", ("skipped",)):
        if own := [section for section in sections if section.case.status in statuses]:
            blocks += [Heading(2, title), *_reasons(own)]
    return blocks


def _reasons(sections: list[Section]) -> list[Block]:
    """Cases with one cause, such as a model that cannot be fetched, share one entry."""
    lines = []
    for own in grouped((section.case.message, section) for section in sections).values():
        first = own[0].case
        line: Line = [Badge(first.status), " · ", Link(first.name, own[0].anchor)]
        for section in own[1:]:
            line += [", ", Link(section.case.name, section.anchor)]
        if len(own) == 1:
            line += [" at ", Span(f"{first.suite}:{_line(first)}", "code")]
        lines.append([*line, "\n" + _at_a_glance(first)])
    return [Bullets(lines)]


def _at_a_glance(case: CaseRecord) -> str:
    """A long message loses its indented details, which the case's own section has."""
    lines = case.message.split("\n")
    if len(lines) > _MOST_LINES and case.status == "failed":
        lines = [line for line in lines if not line.startswith("  ")]
    return "\n".join(lines)


def _line(case: CaseRecord) -> int:
    failed = (check.line for check in case.checks if check.status == "failed" and check.line)
    return next(failed, case.line)


def results_blocks(chapters: list[Chapter]) -> list[Block]:
    models = list(dict.fromkeys(s.case.model for chapter in chapters for s in chapter.sections))
    if len(models) > 1:
        key = (
            "Each cell has the headline metric, above its 95% interval where there is one. "
            "The best of a row is bold; where intervals overlap, its lead may be chance."
        )
        rows = [_row_of_models(chapter, models) for chapter in chapters]
        return [Grid(["Experiment", *models], rows), Paragraph([Span(key, "small")])]
    columns = ["Experiment", "Status", models[0], "95% interval", "From baseline"]
    return [Grid(columns, [_row(chapter) for chapter in chapters]).without_empty_columns()]


def _row(chapter: Chapter) -> list[Line]:
    case, anchor = chapter.sections[0].case, chapter.sections[0].anchor
    start: list[Line] = [[Link(chapter.title, anchor)], [Badge(case.status)]]
    if not (metric := headline(case)):
        return [*start, [], [], []]
    value: Line = [f"{case.headline} ", Span(number(metric.value), "strong")]
    value += _against_reference(case)
    unbroken = interval_text(metric.interval).replace(" ", "\N{NO-BREAK SPACE}")
    return [*start, value, [unbroken], [change_text(metric)]]


def _row_of_models(chapter: Chapter, models: list[str]) -> list[Line]:
    cases = {section.case.model: section.case for section in chapter.sections}
    shared = next((case.headline for case in cases.values() if headline(case)), None)
    name: Line = [Link(chapter.title, chapter.sections[0].anchor)]
    if shared:
        name += ["\n", Span(shared, "code")]
    rivals = [case.metrics[shared] for case in cases.values() if shared in case.metrics and shared]
    best = (min if rivals and rivals[0].direction == "lower" else max)(
        (metric.value for metric in rivals), default=None
    )
    return [name, *(_cell(cases[m], shared, best) if m in cases else [] for m in models)]


def _cell(case: CaseRecord, shared: str | None, best: float | None) -> Line:
    if not (metric := headline(case)):
        return [Badge(case.status)]
    line: Line = [] if case.headline == shared else [f"{case.headline} "]
    value = number(metric.value)
    line += [Span(value, "strong") if metric.value == best else value, " ", Badge(case.status)]
    if metric.interval:
        line += ["\n", Span(interval_text(metric.interval), "small")]
    line += _against_reference(case)
    if metric.change:
        moved = f"{change_text(metric)} from" if metric.change.delta else "same as"
        line += ["\n", Span(f"{moved} baseline", "small")]
    return line


def _against_reference(case: CaseRecord) -> Line:
    if not (delta := case.metrics.get(f"{case.headline}_delta")):
        return []
    interval = f" ({interval_text(delta.interval, signed=True)})" if delta.interval else ""
    text = f"{number(delta.value, signed=True)}{interval} from {case.options.get('reference')}"
    return ["\n", Span(text, "small")]
