"""One modality of one model: answers from the cache, and loads only when a vector is missing."""

import json
from collections.abc import Callable
from typing import TextIO

from harness.data.perturb import Perturbation
from harness.embedding.engine import Engine
from harness.embedding.items import Items
from harness.embedding.keys import vector_section
from harness.embedding.progress import Progress
from harness.embedding.request import Request
from harness.embedding.shelf import Shelf
from harness.errors import DataError, ModelError
from harness.models.encoder import Facts, Modality
from harness.storage.database import Database
from harness.storage.store import Store


class PathChanged(ModelError):
    """Cached vectors were handed out, and then the model loaded on another path. Start again."""


class Tower:
    def __init__(
        self,
        name: str,
        modality: Modality,
        start: Callable[[], Engine],
        *,
        identity: str | None,
        facts_key: str | None,
        progress: TextIO | None,
    ) -> None:
        """Without an `identity` nothing is cached; without a `facts_key` it always starts."""
        self._name, self._modality, self._start = name, modality, start
        self._identity, self._facts_key, self._progress = identity, facts_key, progress
        self._engine: Engine | None = None
        self._facts: Facts | None = None
        self._scratch = Database()
        self._shelves: dict[str, Shelf] = {}
        self._latest: Request | None = None
        self._relied_on = False
        self.dimension: int | None = None

    @property
    def facts(self) -> Facts:
        if self._facts is None and self._facts_key:
            for _, remembered in Store("facts").get_many([self._facts_key]):
                self._facts = Facts.model_validate_json(remembered)
        return self._facts or self.engine().facts

    @property
    def known_facts(self) -> Facts | None:
        """The facts of what has run, or has answered from the cache."""
        return self._engine.facts if self._engine else self._facts

    @property
    def started(self) -> bool:
        return self._engine is not None

    def engine(self) -> Engine:
        if self._engine is None:
            self._engine = self._start()
            before, self._facts = self._facts, self._engine.facts
            if self._facts_key:
                Store("facts").put_many({self._facts_key: self._facts.model_dump_json().encode()})
            if before and self._relied_on and self._section(before) != self._section(self._facts):
                raise PathChanged(
                    f"model {self._name!r} now runs as {_described(self._facts)}, but this run"
                    f" began with cached vectors from {_described(before)}; run it again"
                )
        return self._engine

    def shelf(self, perturbation: Perturbation | None = None) -> Shelf:
        section = self._section(self.facts, perturbation)
        if section not in self._shelves:
            self._shelves[section] = Shelf(section, self._identity is not None, self._scratch)
        return self._shelves[section]

    def filled(self, items: Items, perturbation: Perturbation | None = None) -> Request:
        shelf = self.shelf(perturbation)
        if self._latest and (self._latest.shelf, self._latest.items.keys) == (shelf, items.keys):
            return self._latest
        self._latest = None  # one dataset's vectors at a time
        request = Request(items, shelf, perturbation, self.dimension)
        request.look_up(list(request.missing))
        if count := len(request.missing):
            engine = self.engine()
            if self.shelf(perturbation) is not shelf:  # the remembered facts no longer hold
                del request
                return self.filled(items, perturbation)
            with Progress(self._progress, self._name, self._modality, count) as progress:
                request.report = progress.update
                engine.complete(request)
        request.finish()
        self._latest, self.dimension, self._relied_on = request, request.dimension, True
        return request

    def section(self) -> str:
        """Where its vectors are; should that change on loading, `PathChanged` says so."""
        section, self._relied_on = self.shelf().section, True
        return section

    def inspect(self, items: Items) -> dict[str, str]:
        key = f"inspect {items.keys[0]}"
        for _, found in self.shelf().get_many([key]):
            return dict(json.loads(found))
        engine = self.engine()
        try:
            seen = engine.inspect(items[0])
        except DataError as error:
            items.refuse_unreadable({items.keys[0]: str(error)})
            raise
        self.shelf().put_many({key: json.dumps(seen).encode()})
        return seen

    def close(self) -> None:
        self._scratch.close()
        self._engine = self._latest = None

    def _section(self, facts: Facts, perturbation: Perturbation | None = None) -> str:
        return vector_section(self._identity, self._modality, facts, perturbation)


def _described(facts: Facts) -> str:
    return f"{facts.path} ({facts.precision} on {facts.device})"
