"""YAML as plain values whose scalars stay text, with the place where each was written.

PyYAML's own loaders read `no` as false and `010` as 8, let the last duplicate key win, and
expand aliases without limit, so the values are built here from its parser's events.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

MOST_BYTES = 10_000_000
MOST_DEPTH = 32
MOST_VALUES = 1_000_000
"""With aliases expanded. A long text counts as one value for each 100 characters."""

Location = Sequence[str | int]
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,99})(\.\d+)?([eE][-+]?\d{1,2})?")
_WORDS = {"true": True, "false": False, "null": None}


class Fault(Exception):
    def __init__(self, line: int, column: int, problem: str) -> None:
        self.line, self.column, self.problem = line, column, problem


@dataclass(frozen=True)
class Node:
    line: int
    column: int
    content: "str | list[Node] | dict[str, Node]"
    quoted: bool = False
    keys: "dict[str, Node]" = field(default_factory=dict)
    size: int = 1
    depth: int = 0

    def value(self, typed: bool = False) -> Any:
        """With `typed`, unquoted numbers, booleans and null are read as in JSON."""
        if isinstance(self.content, dict):
            return {key: node.value(typed) for key, node in self.content.items()}
        if isinstance(self.content, list):
            return [node.value(typed) for node in self.content]
        if not typed or self.quoted:
            return self.content
        if number := _NUMBER.fullmatch(self.content):
            return float(self.content) if number[2] or number[3] else int(self.content)
        return _WORDS.get(self.content.lower(), self.content)

    def child(self, step: str | int) -> "Node | None":
        if isinstance(self.content, dict):
            return self.content.get(str(step))
        if isinstance(self.content, list) and isinstance(step, int) and step < len(self.content):
            return self.content[step]
        return None

    def place(self, location: Location) -> "Node":
        """The last key or item that exists along this location."""
        node = place = self
        for step in location:
            if child := node.child(step):
                node, place = child, node.keys.get(str(step), child)
        return place

    def fault(self, problem: str) -> Fault:
        return Fault(self.line, self.column, problem)


def parse(content: bytes) -> Node:
    if len(content) > MOST_BYTES:
        raise Fault(1, 1, f"a suite may have {MOST_BYTES:,} bytes; put long lists in a table")
    try:
        events = yaml.parse(content, Loader=yaml.CBaseLoader)
        documents = [
            _node(next(events), events, {}, 0)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        problem = f"this is not valid YAML: {error.problem}"
        if b"\t" in b"".join(content.splitlines()[line - 1 : line]):
            problem += "; indent with spaces, not tabs"
        elif "block scalar" in str(error.context):
            problem += (
                "; a threshold is written {min: 0.9}, and a text that starts with > or | is quoted"
            )
        elif "mapping values" in problem or "flow" in str(error.context) or "key" in problem:
            problem += "; check the indentation, and quote a text that holds any of : , { } [ ]"
        raise Fault(line, column, problem) from error
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise Fault(line, 1, f"{error.reason}; save the suite as UTF-8 text") from error
    documents = [document for document in documents if document.content != ""]
    if len(documents) > 1:
        raise documents[1].fault("a file holds one suite; remove the `---` before this")
    return documents[0] if documents else Node(1, 1, {})


def _node(event: Any, events: Iterator[Any], anchors: dict[str, Node], depth: int) -> Node:
    line, column = event.start_mark.line + 1, event.start_mark.column + 1
    too_deep = Fault(line, column, f"a suite may be nested {MOST_DEPTH} levels deep")
    if depth > MOST_DEPTH:
        raise too_deep
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise Fault(line, column, f"no &{event.anchor} stands before this; quote a leading *")
        if depth + anchors[event.anchor].depth > MOST_DEPTH:
            raise too_deep
        return anchors[event.anchor]
    if event.tag:
        raise Fault(line, column, f"a suite has no tags such as {event.tag}; quote a leading !")

    if isinstance(event, yaml.ScalarEvent):
        node = Node(line, column, event.value, bool(event.style), size=1 + len(event.value) // 100)
    else:
        children, size = [], 1
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            children.append(_node(inner, events, anchors, depth + 1))
            if (size := size + children[-1].size) > MOST_VALUES:
                raise Fault(line, column, f"a suite may expand to {MOST_VALUES:,} values")
        height = 1 + max((child.depth for child in children), default=0)
        if isinstance(event, yaml.SequenceStartEvent):
            node = Node(line, column, children, size=size, depth=height)
        else:
            keys, values = _mapping(children)
            node = Node(line, column, values, keys=keys, size=size, depth=height)
    if event.anchor:
        anchors[event.anchor] = node
    return node


def _mapping(children: list[Node]) -> tuple[dict[str, Node], dict[str, Node]]:
    keys: dict[str, Node] = {}
    values: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.content, str):
            raise key.fault("a key must be plain text; quote a text that holds { } or [ ]")
        if first := keys.get(key.content):
            raise key.fault(f"{key.content!r} is given twice, first on line {first.line}")
        keys[key.content], values[key.content] = key, value
    if "<<" in keys and not keys["<<"].quoted:
        merged, _ = values.pop("<<"), keys.pop("<<")
        for base in merged.content if isinstance(merged.content, list) else [merged]:
            if not isinstance(base.content, dict):
                raise base.fault("<< takes a mapping, or a list of them")
            keys, values = base.keys | keys, base.content | values
    return keys, values
