"""The end of a report: what is needed to repeat the run."""

import json
from collections.abc import Iterable

from harness.records.base import grouped
from harness.records.run import CaseRecord, Environment, ModelRecord, RunRecord
from harness.records.wording import counted
from harness.reports.blocks import (
    Block,
    Bullets,
    Command,
    Fold,
    Grid,
    Heading,
    Line,
    Span,
    titled,
)


def provenance_blocks(run: RunRecord) -> list[Block]:
    models = [model for case in run.cases for model in case.models]
    datasets = [data for case in run.cases for data in case.data]
    blocks = _environment(run.environment) if run.environment else []
    columns = ["Name", "Model and revision", "Ran on"]
    blocks += titled("Models", Grid(columns, _distinct(map(_model, _fullest(run)))))
    blocks += _notes((model.name, note) for model in models for note in model.notes)
    rows = _distinct(
        [[d.name], [f"{d.samples:,}"], [Span(d.fingerprint, "code")]] for d in datasets
    )
    blocks += titled("Data", Grid(["Name", "Samples", "Fingerprint"], rows, numeric=[1]))
    blocks += _notes((data.name, note) for data in datasets for note in data.notes)
    if options := _distinct(_options(case) for case in run.cases if case.options):
        blocks.append(Fold("Options and seeds", [Grid(["Experiment", "Options"], options)]))
    return [Heading(2, "To repeat this run"), *blocks] if blocks else []


def _distinct(rows: Iterable[list[Line]]) -> list[list[Line]]:
    return list({repr(row): row for row in rows}.values())


def _fullest(run: RunRecord) -> Iterable[ModelRecord]:
    """One record for each model of a suite: a case knows only of the towers used up to then."""
    records = grouped(((case.suite, m.name), m) for case in run.cases for m in case.models)
    return (max(own, key=lambda model: len(repr(_model(model)))) for own in records.values())


def _environment(environment: Environment) -> list[Block]:
    hardware = environment.hardware
    processor = f"{hardware.processor}, {counted(hardware.cores, 'core')}"
    if hardware.instruction_sets:
        processor += f" ({', '.join(hardware.instruction_sets)})"
    facts = {
        "Hardware": processor,
        "Platform": environment.platform,
        "Versions": ", ".join(" ".join(pair) for pair in environment.versions.items()),
    }
    lines: list[Line] = [[Span(name, "strong"), f": {fact}"] for name, fact in facts.items()]
    return [Command(environment.command), Bullets(lines)]


def _model(model: ModelRecord) -> list[Line]:
    route = [model.device, model.precision, model.path or model.backend]
    revision: Line = ["\n", Span(model.revision, "code")] if model.revision else []
    return [[model.name], [model.id, *revision], [", ".join(filter(None, route))]]


def _notes(notes: Iterable[tuple[str, str]]) -> list[Block]:
    lines: list[Line] = [[Span(name, "strong"), f": {note}"] for name, note in dict.fromkeys(notes)]
    return [Bullets(lines)] if lines else []


def _options(case: CaseRecord) -> list[Line]:
    settings = [
        f"{key}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in case.options.items()
        if value is not None
    ]
    # A thousand class names would bury the seed.
    cut = [text if len(text) <= 600 else f"{text[:600]}… (see report.json)" for text in settings]
    return [[case.experiment], ["\n".join(cut)]]
