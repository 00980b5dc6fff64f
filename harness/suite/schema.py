"""The JSON Schema of a suite, from the declarations that validate it."""

import re
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from harness.data.spec import DatasetSpec
from harness.experiments.registry import kind_named, kinds
from harness.models.spec import ModelSpec
from harness.suite.cases import SuiteSpec


def suite_schema() -> dict[str, Any]:
    classes = {name: kind_named(name) for name in kinds()}
    specs: list[type[BaseModel]] = [SuiteSpec, ModelSpec, DatasetSpec, *classes.values()]
    references, shared = models_json_schema([(spec, "validation") for spec in specs])
    reference = {spec: references[spec, "validation"] for spec in specs}
    definitions = shared["$defs"]

    def definition(spec: Any) -> Any:
        return definitions[reference[spec]["$ref"].rpartition("/")[2]]

    bounds = {"$ref": "#/$defs/Bounds"}
    for name, kind in classes.items():
        keys = definition(kind)["properties"]
        keys["kind"] = {"const": name}
        families = "|".join(re.sub("@.*", "@.+", metric) for metric in kind.METRICS)
        keys["expect"] |= {
            "properties": {
                metric: bounds | {"description": declared.meaning}
                for metric, declared in kind.METRICS.items()
                if "@" not in metric
            },
            "propertyNames": {"pattern": f"^({families})(_worst)?(_delta)?$"},
        }
    experiment = {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"enum": list(classes)}},
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": name}}, "required": ["kind"]},
                "then": reference[kind],
            }
            for name, kind in classes.items()
        ],
    }
    suite = definitions.pop("SuiteSpec")
    sections = {
        "models": {"anyOf": [{"type": "string"}, reference[ModelSpec]]},
        "datasets": reference[DatasetSpec],
        "experiments": experiment,
    }
    for section, schema in sections.items():
        suite["properties"][section]["additionalProperties"] = schema
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {**dialect, **suite, "title": "A clipcheck suite", "$defs": definitions}
