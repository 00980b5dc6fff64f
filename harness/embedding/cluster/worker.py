"""What runs in Ray's processes. A chunk travels as one pickled cell of a one-row table."""

import pickle
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cloudpickle
import pyarrow as pa

from harness.data.given import ImageBytes
from harness.data.perturb import Perturbation
from harness.embedding.engine import LocalEngine
from harness.embedding.items import Batch, Item, even_batches
from harness.embedding.keys import vector_section
from harness.embedding.pipeline import Pipeline, read_checked
from harness.errors import ClipcheckError, DataError, ModelError, listing
from harness.models.encoder import Facts, Modality, Model

RETRIES = 3
"""How often a chunk is sent again after its worker died."""


class Attempts:
    """Counts each chunk's tries. Ray Data would restart a model that crashes for ever."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, key: str) -> int:
        self._counts[key] += 1
        return self._counts[key]


class Chunk(NamedTuple):
    items: list[Item]
    unreadable: dict[str, str]


class Embedded(NamedTuple):
    batches: list[Batch]
    unreadable: dict[str, str]
    facts: Facts
    section: str
    """Where this worker would cache them, which covers its files, libraries and source."""


@dataclass(frozen=True)
class Setup:
    find_model: Callable[[], Model]
    modality: Modality
    cores: int


def to_table(value: object) -> Any:
    return pa.table({"pickled": pa.array([cloudpickle.dumps(value)], pa.large_binary())})


def from_table(table: Any) -> list[Any]:
    return [pickle.loads(cell.as_buffer()) for cell in table["pickled"]]


def with_bytes(items: list[Item]) -> Chunk:
    chunk = Chunk([], {})
    for item in items:
        try:
            if not isinstance(item.content, str):
                item = item._replace(content=ImageBytes(read_checked(item)))
            chunk.items.append(item)
        except DataError as error:
            chunk.unreadable[item.key] = str(error)
    return chunk


def read_chunks(table: Any) -> Any:
    return pa.concat_tables(to_table(with_bytes(items)) for items in from_table(table))


class Worker:
    """Loads the model once."""

    def __init__(
        self, setup: Setup, perturbation: Perturbation | None = None, attempts: Any = None
    ) -> None:
        self._setup, self._perturbation, self._attempts = setup, perturbation, attempts

    @cached_property
    def _loaded(self) -> tuple[Model, LocalEngine]:
        model = self._setup.find_model()
        return model, LocalEngine(model.load(self._setup.modality))

    def __call__(self, table: Any) -> Any:
        results = (self.answer("embed", chunk) for chunk in from_table(table))
        return pa.concat_tables(map(to_table, results))

    def answer(self, method: str, *arguments: object) -> object:
        """An error meant for the user is returned, so that it arrives as it is."""
        try:
            return getattr(self, method)(*arguments)
        except ClipcheckError as error:
            return error

    def describe(self) -> tuple[Facts, int]:
        """The facts, and how many items keep this worker busy."""
        encoder = self._loaded[1].encoder
        plan = encoder.plan(self._setup.cores)
        return encoder.facts, plan.batch_size * plan.streams

    def inspect(self, item: Item) -> dict[str, str]:
        return self._loaded[1].inspect(item)

    def embed(self, chunk: Chunk) -> Embedded:
        import ray  # not above, where its absence would hide the hint to install it

        if chunk.items and ray.get(self._attempts.add.remote(chunk.items[0].key)) > 1 + RETRIES:
            names = listing(item.name for item in chunk.items)
            raise ModelError(
                f"Ray workers died {1 + RETRIES} times on {names}; they may be short of memory"
            )
        batches: list[Batch] = []
        model, engine = self._loaded
        plan, facts = engine.encoder.plan(self._setup.cores), engine.facts
        pipeline = Pipeline(engine.encoder, plan, self._perturbation)
        unreadable = pipeline.run(even_batches(chunk.items, plan), batches.append)
        section = vector_section(model.identity, self._setup.modality, facts, self._perturbation)
        return Embedded(batches, chunk.unreadable | unreadable, facts, section)
