"""Classes named in words: shared by the kinds that classify without training."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from harness.data.names import folded
from harness.data.samples import Samples
from harness.errors import DataError, ModelError, listing, suggestion
from harness.experiments.base import Experiment
from harness.experiments.lab import Lab
from harness.metrics.ranking import TIE, nearest
from harness.records.base import Integers, Text, Texts, Vectors

DEFAULT_TEMPLATE = "a photo of a {}."


def _has_slot(template: str) -> str:
    if "{}" not in template:
        raise ValueError(f"the template {template!r} needs {{}} where the class goes")
    return template


@dataclass(frozen=True)
class Classes:
    names: list[str]
    prompts: list[list[str]]

    def index(self, labels: list[str]) -> Integers:
        places = {folded(name): place for place, name in enumerate(self.names)}
        found = {label: places.get(folded(label), -1) for label in set(labels)}
        if unknown := sorted(label for label, place in found.items() if place < 0):
            raise DataError(
                f"classes: no class for the label {listing(map(repr, unknown))}"
                + suggestion(unknown[0], self.names)
            )
        return np.array([found[label] for label in labels], dtype=np.int64)

    def vectors(self, lab: Lab) -> Vectors:
        """For each class the mean of its prompts' unit vectors, normalised again."""
        texts = lab.texts([prompt for prompts in self.prompts for prompt in prompts])
        starts = np.cumsum([0, *map(len, self.prompts[:-1])])
        sums = np.add.reduceat(texts, starts, dtype=np.float64)
        vectors = (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float32)
        twin, cosine = nearest(vectors, vectors, 1, np.arange(len(vectors)))
        place = int(cosine.argmax())
        other = int(twin[place, 0])
        same = np.abs(vectors[place] - vectors[other]).max() < 10 * TIE
        # An encoder that gives one vector for everything is measured, and scores 0.
        if same and not np.allclose(lab.images()[:100], vectors[0], atol=10 * TIE):
            raise ModelError(
                f"the model reads the classes {self.names[place]!r} and {self.names[other]!r} as "
                "one text (its tokenizer may drop case or punctuation); reword one in `classes`"
            )
        return np.asarray(vectors)


class Worded(Experiment):
    templates: (
        Annotated[list[Annotated[Text, AfterValidator(_has_slot)]], Field(min_length=1)] | None
    ) = None
    """Prompts with `{}` for the class, averaged; by default the dataset's, or `a photo of a {}.`"""
    classes: Texts | Annotated[dict[Text, Text | Texts], Field(min_length=1)] | None = None
    """The labels, or each label's wordings. It may name classes that have no image."""

    def word_classes(self, samples: Samples, labels: list[str], own: list[str]) -> Classes:
        """`own` are the dataset's classes, which are rivals even where `limit` left no image."""
        if isinstance(self.classes, dict):
            worded = [(name, [w] if isinstance(w, str) else w) for name, w in self.classes.items()]
        else:
            names = self.classes or sorted({*own, *labels})
            worded = [(name, [samples.wordings.get(name, name)]) for name in names]
        if len(worded) < 2:
            raise DataError(
                f"there is one class, {worded[0][0]!r}, where two are needed; "
                "name rivals in `classes`"
            )
        owners: dict[str, int] = {}
        for place, (name, wordings) in enumerate(worded):
            for wording in wordings:
                if (owner := owners.setdefault(folded(wording), place)) != place:
                    raise DataError(
                        f"the classes {worded[owner][0]!r} and {name!r} have one wording, "
                        f"{wording!r}; reword one in `classes`"
                    )
        templates = self.templates or samples.templates or [DEFAULT_TEMPLATE]
        prompts = [[t.replace("{}", w) for w in words for t in templates] for _, words in worded]
        return Classes([name for name, _ in worded], prompts)
