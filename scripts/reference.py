"""Write the suite reference, the page of kinds and the JSON Schema from their declarations."""

import inspect
import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from harness.data.spec import DatasetSpec, Extremes
from harness.experiments.base import Declared, Experiment
from harness.experiments.kinds.score import Poles
from harness.experiments.queries import Query
from harness.experiments.registry import BUILT_IN, kind_named
from harness.models.spec import ModelSpec
from harness.records.expectations import BaselineSettings, Bounds
from harness.suite.cases import SuiteSpec
from harness.suite.document import MOST_BYTES, MOST_DEPTH, MOST_VALUES
from harness.suite.schema import suite_schema

DOCS = Path(__file__).parents[1] / "docs"
GENERATED = "<!-- Generated from the declarations by `make docs`. -->"
NESTED = {"search": ("A query", Query), "score": ("`prompts`", Poles)}


def table(columns: list[str], rows: Iterable[list[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def keys(spec: type[BaseModel], skip: Iterable[str] = ()) -> str:
    rows = []
    for name, field in spec.model_fields.items():
        default = "" if field.is_required() else field.get_default(call_default_factory=True)
        if not isinstance(default, str):
            default = "" if default in (None, {}) else json.dumps(default).replace('"', "")
        shown = "required" if field.is_required() else default and f"`{default}`"
        if name not in skip:
            rows.append([f"`{field.alias or name}`", shown, field.description or ""])
    return table(["Key", "Default", "Meaning"], rows) if rows else ""


def tolerance(metric: Declared) -> str:
    if metric.tolerance is None:
        return ""
    parts = [f"{metric.tolerance:g}"] * bool(metric.tolerance or not metric.relative)
    return " + ".join(parts + [f"{metric.relative:.0%}"] * bool(metric.relative))


def suite_page() -> list[str]:
    return [
        "# Suite reference",
        GENERATED,
        "A suite is a YAML file. One experiment on one model is a *case*, and one pytest item: "
        "`suites/shop.yaml::categories[siglip]`. Paths are relative to the suite. Values stay as "
        "typed, so `no` and `007` are texts; only a factory's `args` are read as in JSON. Anchors, "
        "aliases and `<<` work. An unknown or repeated key is an error.",
        f"A suite may have {MOST_BYTES:,} bytes, {MOST_DEPTH} levels of nesting, and "
        f"{MOST_VALUES:,} values once its aliases are expanded.",
        "For completion in an editor, run `clipcheck schema > suite.schema.json` (or copy "
        "[this one](suite.schema.json)) and start the suite with "
        "`# yaml-language-server: $schema=../suite.schema.json`.",
        *("## The top level", keys(SuiteSpec)),
        *("## A model", "A hub id, a folder or a factory, or these keys. See [Models](models.md)."),
        keys(ModelSpec),
        *(
            "## A dataset",
            "An embedded set, or these keys. See [Data](data.md).",
            keys(DatasetSpec),
        ),
        *("`extremes` takes:", keys(Extremes)),
        *("## An experiment", "These keys, and the options of its [kind](kinds.md)."),
        keys(Experiment),
        "## A threshold",
        "It holds the point value. One on a metric that was not measured, or that cannot fail "
        "(`top5` among five classes, `top1: {min: 0}`), is an error.",
        keys(Bounds),
        *("## A baseline", "`true`, `false`, or these keys. See [Gating in CI](gating.md)."),
        keys(BaselineSettings),
    ]


def kinds_page() -> list[str]:
    parts = [
        "# Kinds",
        GENERATED,
        " · ".join(f"[`{name}`](#{name})" for name in BUILT_IN),
        "Each kind also takes [the keys of every experiment](suite.md#an-experiment). *Tolerance* "
        "is how much worse than [its baseline](gating.md) a metric may be by default; a percentage "
        "is of its value. [quickstart.yaml](../suites/quickstart.yaml) and "
        "[diagnostics.yaml](../suites/diagnostics.yaml) have an example of each.",
    ]
    for name in BUILT_IN:
        kind = kind_named(name)
        shared = [
            key
            for key, field in Experiment.model_fields.items()
            if kind.model_fields[key].description == field.description
        ]
        parts += [f"## {name}", " ".join(str(inspect.getdoc(kind)).split()), keys(kind, shared)]
        if name in NESTED:
            parts += [f"{NESTED[name][0]} takes:", keys(NESTED[name][1])]
        rows = [
            [f"`{metric}`", each.meaning, each.direction.replace("neither", ""), tolerance(each)]
            for metric, each in kind.METRICS.items()
        ]
        parts.append(table(["Metric", "Meaning", "Better", "Tolerance"], rows))
    return parts


def pages() -> dict[str, str]:
    return {
        "suite.md": "\n\n".join(suite_page()) + "\n",
        "kinds.md": "\n\n".join(filter(None, kinds_page())) + "\n",
        "suite.schema.json": json.dumps(suite_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8")
