"""Whether a baseline measured the same thing, and if not, what changed."""

import json
from collections.abc import Mapping

import numpy as np

from harness.errors import listing
from harness.gate.snapshot import MOST_OUTCOMES, Observed, Snapshot
from harness.records.outcomes import Outcomes
from harness.records.wording import counted


def changes(stored: Snapshot, now: Observed) -> list[str]:
    was = stored.summary
    if was.kind != now.kind:
        return [f"the kind was {was.kind}"]
    found = [
        f"the option {name} was {_shown(was.options, name)}, and is {_shown(now.options, name)}"
        for name in sorted(was.options.keys() | now.options.keys())
        if was.options.get(name) != now.options.get(name)
    ]
    inputs = [
        name for name in was.inputs | now.inputs if was.inputs.get(name) != now.inputs.get(name)
    ]
    if {"the samples", "the labels"} & set(inputs):
        found += _sample_changes(stored, now.outcomes) or ["the samples or their labels changed"]
    # Other inputs follow from the samples and the options, so they are named only on their own.
    return found or [f"{name} changed" for name in inputs]


def _shown(options: Mapping[str, object], name: str) -> str:
    if name not in options:
        return "the default"
    text = json.dumps(options[name], ensure_ascii=False)
    return text if len(text) <= 120 else text[:119] + "…"


def _sample_changes(stored: Snapshot, now: Outcomes) -> list[str]:
    was = stored.details.outcomes()
    if stored.summary.samples > MOST_OUTCOMES and stored.summary.samples != len(now):
        return [f"there were {stored.summary.samples:,} samples, and are {len(now):,}"]
    seen = now.keys <= was.keys.max() if len(was) < stored.summary.samples else True
    truths = dict(zip(was.keys.tolist(), was.truths, strict=True))
    shared = np.flatnonzero(np.isin(now.keys, was.keys))
    added = [now.names[row] for row in np.flatnonzero(~np.isin(now.keys, was.keys) & seen)]
    removed = [was.names[row] for row in np.flatnonzero(~np.isin(was.keys, now.keys))]
    both = set(added) & set(removed)
    differences = {
        "added": [name for name in added if name not in both],
        "removed": [name for name in removed if name not in both],
        "changed in content": [name for name in added if name in both],
        "given another right answer": [
            now.names[row] for row in shared if now.truths[row] != truths[int(now.keys[row])]
        ],
    }
    return [
        f"{counted(len(names), 'sample was', 'samples were')} {what} ({listing(sorted(names), 3)})"
        for what, names in differences.items()
        if names
    ]
