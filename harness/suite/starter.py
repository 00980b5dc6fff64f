"""A first suite for a folder of photos."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

import numpy as np

from harness.data.load import Datasets
from harness.data.samples import Samples
from harness.data.spec import DatasetSpec
from harness.data.survey import survey
from harness.errors import DataError
from harness.experiments.numeric import Target
from harness.experiments.sampling import groups_of
from harness.records.base import Floats

_FEWEST_TO_PROBE = 5
_MOST_AT_FIRST = 1000
_MOST_TARGETS = 3
_NO_QUANTITY = re.compile(
    r"(?i:(^|[\W_])(id|index|row|sku|zip|(zip|post)?code|label|group|width|height)$)"
    r"|[a-z]I[dD]$|^(column|Unnamed:) \d"
)


def _text(value: object) -> str:
    plain = isinstance(value, str) and re.fullmatch(r"[\w./][\w./ -]*(?<! )", value)
    return str(value) if plain else json.dumps(value, ensure_ascii=False)


def starter_suite(folder: Path, suite: Path, model: str) -> tuple[str, str]:
    """The suite's text, and what was found in the folder."""
    found = survey(folder)
    images = (folder / found.inside).absolute()
    keys: dict[str, object] = {"folder": images, **found.keys}
    samples = Datasets({"photos": DatasetSpec.model_validate(keys)}).load("photos")
    keys["folder"] = Path(os.path.relpath(images, suite.parent)).as_posix()
    local = model.partition(":")[0]
    if Path(local).exists():
        model = os.path.relpath(local, suite.parent) + model.removeprefix(local)
    labels = samples.lists("label") if samples.has("label") else []
    counts = (
        Counter(each[0] for each in labels) if all(len(each) == 1 for each in labels) else Counter()
    )

    lines = [
        "# Run it:           clipcheck run",
        "# Make it a gate:   clipcheck run --update-baseline",
        f"title: {_text(folder.absolute().name)}",
        "",
        "models:",
        f"  main: {_text(model)}",
        "",
        "datasets:",
        "  photos:",
        *(f"    {key}: {_text(value)}" for key, value in keys.items()),
    ]
    if len(samples) > _MOST_AT_FIRST:
        key, most = (
            ("per_label", max(10, _MOST_AT_FIRST // len(counts)))
            if counts
            else ("limit", _MOST_AT_FIRST)
        )
        lines.append(
            f"    {key}: {most}  # keeps the first run short; remove it to use all {len(samples):,}"
        )
    lines += ["", "experiments:"]
    for name, kind, comment, *options in _experiments(samples, counts, labels):
        lines += [f"  # {comment}", f"  {name}:", f"    kind: {kind}", "    data: photos"]
        lines += [*(f"    {option}" for option in options), ""]
    return "\n".join(lines), found.found


def _experiments(
    samples: Samples, counts: Counter[str], labels: list[list[str]]
) -> list[list[str]]:
    experiments = []
    if all(labels) and len({label for each in labels for label in each}) > 1:
        experiments.append(
            [
                *(
                    "labels",
                    "zero_shot",
                    "Can the model name each photo's label, with no training?",
                ),
                *([] if samples.templates else ['templates: ["a photo of a {}."]']),
                "# expect: {top1: {min: 0.90}}",
            ]
        )
    if len(counts) > 1 and min(counts.values()) >= _FEWEST_TO_PROBE:
        comment = "How well can it be taught the labels? Each photo is held out once."
        experiments.append(["probe", "linear_probe", comment, "# expect: {accuracy: {min: 0.90}}"])
    images = len(set(samples.digests))
    for column, values in list(_numeric_columns(samples))[:_MOST_TARGETS]:
        comment = f"How well do the photos predict {column!r}? Each is held out once."
        skewed = (
            values.min() > 0
            and values.max() > 3 * values.min()
            and values.mean() > np.median(values)
        )
        options = [f"target: {_text(column)}", *["log: true"] * bool(skewed)]
        name = _text("predict_" + re.sub(r"\W+", "_", column).strip("_"))
        experiments.append(
            [name, "regression", comment, *options, "# expect: {spearman: {min: 0.50}}"]
        )
    captions = samples.lists("caption") if samples.has("caption") else []
    if captions and all(captions) and images > 1 and len({each[0] for each in captions}) > 1:
        comment = "Does each caption find its own photo?"
        experiments.append(["search", "search", comment, "# expect: {hit@1: {min: 0.80}}"])
    if not experiments:
        comment = "With no labels or captions: how stable are the vectors when photos are damaged?"
        experiments.append(
            ["stability", "robustness", comment, "perturbations: [blur, jpeg]", "strengths: [2]"]
        )
    if images > 1 and (counts or not labels):
        comment = "Copies, doubtful labels and shortcuts in the data."
        experiments.append(
            ["audit", "data_audit", comment, "# expect: {exact_duplicates: {max: 0}}"]
        )
    return experiments


def _numeric_columns(samples: Samples) -> Iterator[tuple[str, Floats]]:
    """Those with a number for every photo, and enough different ones to be a quantity."""
    for column in filterfalse(_NO_QUANTITY.search, samples.frame.columns):
        with suppress(DataError):
            values = Target.of(samples, column).values
            if min(len(np.unique(values)), groups_of(samples).max() + 1) >= _FEWEST_TO_PROBE:
                yield column, values
