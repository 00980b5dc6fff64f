"""pydantic's complaints, in the words of a suite."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harness.errors import suggestion
from harness.suite.document import Location, Node

_WANTED = {
    "list": "a list, such as [a, b]",
    "dict": "a mapping, such as {key: value}",
    "model": "a mapping, such as {key: value}",
    "string": "one text",
    "path": "one path",
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
}


def complaints(
    error: ValidationError, spec: type[BaseModel], node: Node, owner: str
) -> Iterator[tuple[Location, str]]:
    """One complaint for each wrong place. A union complains once for each form it may take."""
    found = [(_written(node, details["loc"]), details) for details in error.errors()]
    misspelt = {
        (*location[:-1], suggestion(str(location[-1]), _keys(spec, location[:-1])))
        for location, details in found
        if details["type"] == "extra_forbidden"
    }
    specific = {
        location[:length]
        for location, details in found
        if not _wanted(details)
        for length in range(len(location) + 1)
    } | {location[:length] for location, _ in found for length in range(len(location))}
    forms: dict[tuple[str | int, ...], list[ErrorDetails]] = {}
    for location, details in found:
        key = str(details["loc"][-1]) if details["loc"] else ""
        inside = _name(location[:-1], owner)
        if _wanted(details):
            forms.setdefault(location, []).append(details)
        elif details["type"] == "extra_forbidden":
            hint = suggestion(key, _keys(spec, location[:-1]))
            yield location, f"{inside} has no key {key!r}{hint}"
        elif details["type"] == "missing":
            if (*location, suggestion(key, [key])) not in misspelt:
                yield location, f"{_name(location, owner)} needs {key!r}"
        elif details["type"] == "value_error":
            yield location, str(details["ctx"]["error"])
        elif details["type"] in ("too_short", "string_too_short") and not details["input"]:
            yield location, f"{_name(location, owner)} is empty"
        else:
            rule = details["msg"].removeprefix("Input ")
            yield (
                location,
                f"{_name(location, owner)}: {rule[0].lower()}{rule[1:]}{_given(details)}",
            )
    for location, each in forms.items():
        if location not in specific:
            wanted = " or ".join(dict.fromkeys(map(_wanted, each)))
            if {"expect", "expect_for"} & set(location[:1]) and "mapping" in wanted:
                wanted = wanted.replace(
                    "key: value", "min: 0.9" if location[1:] else "top1: {min: 0.9}"
                )
            yield location, f"{_name(location, owner)} takes {wanted}{_given(each[0])}"


def _wanted(details: ErrorDetails) -> str:
    """What form the value should have had, if its form is what is wrong."""
    form, _, fault = details["type"].partition("_")
    return _WANTED.get(form, "") if fault in ("type", "parsing", "number", "from_float") else ""


def _given(details: ErrorDetails) -> str:
    given = details["input"]
    if isinstance(given, dict) and set(map(str, given.values())) == {""}:
        return "; quote a text that holds { }"
    if isinstance(given, dict | list):
        return ""
    return f", not {str(given)[:60]!r}" if given != "" else ", and has no value"


def _name(location: Location, owner: str) -> str:
    keys = [step for step in location if isinstance(step, str)]
    item = "an item of " if location and isinstance(location[-1], int) else ""
    return f"{item}{keys[-1]!r}" if keys else owner


def _written(node: Node, location: Location) -> tuple[str | int, ...]:
    """The steps of a location that stand in the file; pydantic adds its own for unions."""
    steps = []
    for step in location:
        if child := node.child(step):
            node = child
            steps.append(step)
    return tuple(steps)


def _keys(spec: type[BaseModel], location: Location) -> list[str]:
    fields = {field.alias or name: field for name, field in spec.model_fields.items()}
    for place, step in enumerate(location):
        if step in fields and (inner := _spec_in(fields[str(step)].annotation)):
            return _keys(inner, location[place + 1 :])
    return list(fields)


def _spec_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_spec_in, get_args(annotation))), None)
