"""What a search asks, and which results are right."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import PrivateAttr, ValidationInfo, model_validator

from harness.data.cells import Dialect
from harness.data.given import samples_of
from harness.data.numbers import parse_numbers
from harness.data.samples import Samples
from harness.data.tables import read_table
from harness.errors import DataError, listing
from harness.experiments.index import Index, rows_by
from harness.experiments.lab import Lab
from harness.experiments.sampling import codes, distinct_images, first_rows, groups_of, joined
from harness.metrics.ranking import Judged
from harness.records.base import Floats, Integers, Spec, Text, Texts, Vectors, suite_folder
from harness.records.outcomes import Outcomes, sample_keys
from harness.storage.downloads import is_url
from harness.storage.hashing import digest_of


class Query(Spec):
    """One search: `text` or `image`, with `relevant` or `relevant_labels`."""

    text: Text | None = None
    """What to search for."""
    image: Text | None = None
    """An image to search with: a sample's id, a path or a URL. It never finds itself."""
    relevant: Texts | None = None
    """The ids of the right results."""
    relevant_labels: Texts | None = None
    """The labels of the right results."""

    _folder: Path = PrivateAttr(default=Path())

    @model_validator(mode="after")
    def _whole(self, info: ValidationInfo) -> Self:
        if (self.text is None) == (self.image is None):
            raise ValueError("a query has either `text` or `image`")
        if not (self.relevant or self.relevant_labels):
            raise ValueError("a query needs `relevant` or `relevant_labels`")
        self._folder = suite_folder(info)
        return self


@dataclass
class Queries:
    names: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    """Empty for an image."""
    digests: list[str] = field(default_factory=list)
    """Empty for a text."""
    images: list[Samples] = field(default_factory=list)
    """Together, the image queries in their order."""
    judged: list[Judged] = field(default_factory=list)
    samples: Samples | None = None
    """Where the queries come from a dataset, the first row of each."""
    groups: Integers | None = None

    @classmethod
    def listed(cls, listed: list[Query], index: Index) -> Self:
        queries = cls()
        for query in listed:
            by_id = [entry for id in query.relevant or [] for entry in index.with_id(id)]
            by_label = [index.with_label(label) for label in query.relevant_labels or []]
            relevant = np.unique(np.concatenate([by_id, *by_label]).astype(np.int64))
            name, digest = query.text or str(query.image), ""
            if query.image:
                rows = index.rows_with_id(name)
                source = name if is_url(name) else query._folder / name.replace("\\", "/")
                queries.images.append(
                    index.samples.take(rows[:1]) if rows else samples_of([source])
                )
                digest = queries.images[-1].digests[0]
            queries._add(index, name, query.text or "", digest, relevant)
        return queries

    @classmethod
    def judged_in(cls, path: Path, index: Index) -> Self:
        table = read_table(path, expected=["query", "id", "grade"])
        if missing := [column for column in ("query", "id", "grade") if column not in table]:
            raise DataError(f"{path.name} needs the column {missing[0]!r}")
        texts, ids = table["query"].tolist(), table["id"].tolist()
        if "" in texts or not texts:
            raise DataError(f"{path.name} has a judgement with no query, or none at all")
        grades = parse_numbers(
            table["grade"].tolist(), Dialect(), lambda row: f"{path.name}: the grade of {ids[row]}"
        )
        queries = cls()
        for text, rows in rows_by(texts).items():
            graded: dict[int, float] = {}
            for row in rows:
                if graded.setdefault(index.with_id(ids[row])[0], grades[row]) != grades[row]:
                    raise DataError(f"{path.name} gives {ids[row]} two grades for {text!r}")
            right = {entry: grade for entry, grade in graded.items() if grade > 0}
            relevant = np.array(list(right), dtype=np.int64)
            queries._add(index, text, text, "", relevant, np.array(list(right.values())))
        return queries

    @classmethod
    def captions(cls, source: Samples, index: Index) -> Self:
        """Each distinct caption looks for its images; for those of its label if all are absent."""
        absent = [
            id
            for id, image in zip(source.ids, source.digests, strict=True)
            if image not in index.entry
        ]
        own_images = not absent
        by_label = len(absent) == len(source) and source.has("label") and index.samples.has("label")
        if absent and not by_label:
            raise DataError(
                f"dataset {index.samples.name!r} lacks {listing(absent)}, which the captions of "
                f"{source.name!r} describe. It must have all of them, or none and their labels"
            )
        labels = [] if own_images else source.texts("label")
        queries, asked = cls(), rows_by(source.texts("caption"))
        for text, rows in asked.items():
            if own_images:
                relevant = np.array(sorted({index.entry[source.digests[row]] for row in rows}))
            else:
                relevant = np.unique(np.concatenate([index.with_label(labels[r]) for r in rows]))
            queries._add(index, source.ids[rows[0]], text, "", relevant)
        first = [rows[0] for rows in asked.values()]
        queries.samples = source.take(first)
        queries.groups = joined(groups_of(source), codes(source.texts("caption"))[0])[first]
        return queries

    @classmethod
    def images_for_their_captions(cls, source: Samples, index: Index) -> Self:
        captions = source.texts("caption")
        right = {
            digest: np.array(sorted({index.entry.get(captions[row], -1) for row in rows} - {-1}))
            for digest, rows in rows_by(source.digests).items()
        }
        return cls._of_images(source, index, right)

    @classmethod
    def images_for_their_label(cls, source: Samples, index: Index) -> Self:
        labels = source.texts("label")
        by_label = {label: index.with_label(label) for label in set(labels)}
        right = {
            digest: reduce(np.union1d, [by_label[labels[row]] for row in rows])
            for digest, rows in rows_by(source.digests).items()
        }
        return cls._of_images(source, index, right)

    @classmethod
    def _of_images(cls, source: Samples, index: Index, right: Mapping[str, Integers]) -> Self:
        place, distinct = distinct_images(source)
        queries = cls(
            images=[distinct], samples=distinct, groups=groups_of(source)[first_rows(place)]
        )
        for id, digest in zip(distinct.ids, distinct.digests, strict=True):
            queries._add(index, id, "", digest, right[digest])
        return queries

    def _add(
        self,
        index: Index,
        name: str,
        text: str,
        digest: str,
        relevant: Integers,
        grades: Floats | None = None,
    ) -> None:
        itself = index.entry.get(text if index.of_captions else digest, -1)
        judged = Judged(relevant, grades, itself)
        if not judged.count:
            besides = "" if itself < 0 else " but itself"
            raise DataError(f"the query {text or name!r} has no relevant result{besides}")
        self.names.append(name)
        self.texts.append(text)
        self.digests.append(digest)
        self.judged.append(judged)

    def wording(self, query: int) -> str:
        return self.texts[query] or self.names[query]

    def vectors(self, lab: Lab) -> Vectors:
        is_text = np.array([bool(text) for text in self.texts])
        parts = [lab.texts([text for text in self.texts if text])] if is_text.any() else []
        parts += [lab.images(samples) for samples in self.images]
        if len(parts) == 1:
            return parts[0]
        return np.concatenate(parts)[np.argsort(np.argsort(~is_text, kind="stable"))]

    def relevance(self, index: Index) -> list[tuple[str, str, str]]:
        """Each query with a hash of its relevant results, whatever their order and names."""
        hashes: dict[int, str] = {}  # Queries of one label share one array of results.
        for judged in self.judged:
            if id(judged.relevant) not in hashes:
                results = [index.contents[entry] for entry in judged.relevant.tolist()]
                graded = sorted(zip(results, judged.gains.tolist(), strict=True))
                hashes[id(judged.relevant)] = digest_of(graded)
        each = [hashes[id(judged.relevant)] for judged in self.judged]
        return sorted(zip(self.texts, self.digests, each, strict=True))

    def outcomes(self, columns: dict[str, Floats]) -> Outcomes:
        """They name no right answer, so a query that gains a relevant photo is still compared."""
        return Outcomes(
            keys=sample_keys(self.digests, self.texts),
            names=self.names,
            images=self.digests,
            truths=[""] * len(self.names),
            groups=np.arange(len(self.names)) if self.groups is None else self.groups,
            columns=columns,
        )
