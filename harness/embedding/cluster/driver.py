"""The driver's side: what is missing goes through Ray Data, and is cached as it comes back."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from harness.embedding.cluster.connection import connect, pool_for
from harness.embedding.cluster.parcel import Parcel
from harness.embedding.cluster.worker import (
    RETRIES,
    Attempts,
    Embedded,
    Setup,
    Worker,
    from_table,
    read_chunks,
    to_table,
    with_bytes,
)
from harness.embedding.engine import POLL_SECONDS
from harness.embedding.items import Item, slices
from harness.embedding.keys import vector_section
from harness.embedding.request import Request
from harness.errors import ClipcheckError, DataError, ModelError
from harness.models.encoder import Modality, Model
from harness.models.spec import ModelSpec
from harness.storage.claims import Claims

T = TypeVar("T")
_BATCHES_PER_CHUNK = 4
_MOST_PER_CHUNK = 512
_READERS = 4


class RayEngine:
    def __init__(self, address: str, spec: ModelSpec, model: Model, modality: Modality) -> None:
        self._ray = ray = connect(address)
        self._identity = model.identity
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        self._pool = pool = pool_for(nodes, spec.device)
        self._resources = {"num_cpus": pool.cores, "num_gpus": pool.gpus}
        if address == "local":
            self._setup = Setup(lambda: model, modality, pool.cores)
        else:
            parcel = Parcel.pack(spec, model, ray.put)
            self._setup = Setup(partial(parcel.unpack, ray.get), modality, max(1, pool.cores))
        # Vectors are looked up under the workers' facts, so one of them is asked first.
        self.facts, busy = self._ask("describe")
        self._chunk_size = min(_BATCHES_PER_CHUNK * busy, _MOST_PER_CHUNK)

    def inspect(self, item: Item) -> dict[str, str]:
        items, unreadable = with_bytes([item])
        if unreadable:
            raise DataError(unreadable[item.key])
        return dict(self._ask("inspect", items[0]))

    def complete(self, request: Request) -> None:
        unreadable: dict[str, str] = {}
        section = vector_section(
            self._identity, self._setup.modality, self.facts, request.perturbation
        )
        with Claims(request.shelf.section, request.shelf.cached) as claims, self._plain_errors():
            while not claims.take("all"):  # another process is sending these to a cluster
                time.sleep(POLL_SECONDS)
            request.look_up(list(request.missing))
            for result in self._results(request):
                self._check(result, section)
                unreadable |= result.unreadable
                for batch in result.batches:
                    request.deliver(batch)
        request.items.refuse_unreadable(unreadable)

    def _results(self, request: Request) -> Iterator[Embedded]:
        ray, items, rows = self._ray, request.items, request.missing_rows()
        if not rows:
            return
        size = min(self._chunk_size, -(-len(rows) // self._pool.actors))
        chunks = [to_table([items[row] for row in some]) for some in slices(rows, size)]
        actors = min(self._pool.actors, len(chunks))
        whole = {"batch_size": None, "batch_format": "pyarrow"}
        # These take no core: the actors take them all, and a head node often offers none.
        node = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        here = {"label_selector": node, "num_cpus": 0}
        attempts = ray.remote(**here)(Attempts).remote()
        dataset = ray.data.from_arrow(chunks)
        dataset.context.enable_progress_bars = False
        dataset = dataset.map_batches(
            read_chunks,
            compute=ray.data.TaskPoolStrategy(size=min(_READERS, len(chunks))),
            **here,
            **whole,
        ).map_batches(
            Worker,
            fn_constructor_args=(self._setup, request.perturbation, attempts),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=actors, initial_size=actors),
            batch_size=1,  # Ray wants a number where there are GPUs; a chunk is one row.
            batch_format="pyarrow",
            **self._resources,
        )
        for table in dataset.iter_batches(prefetch_batches=0, **whole):
            yield from map(_unless_error, from_table(table))

    def _check(self, result: Embedded, section: str) -> None:
        """Vectors made in two ways are never mixed, nor cached under one name."""
        ways = {f"{facts.path} ({facts.precision})" for facts in (self.facts, result.facts)}
        if len(ways) > 1:
            raise ModelError(
                f"the Ray workers run the model in different ways: {' and '.join(sorted(ways))};"
                " use nodes of one kind, or `backend: transformers` with a stated precision"
            )
        if result.section != section:
            raise ModelError(
                "a Ray worker's model, clipcheck, torch, transformers or Pillow differs from this"
                " machine's; install the same versions on every node"
            )

    def _ask(self, method: str, *arguments: object) -> Any:
        """A worker's answer. Its process then ends, and frees the model."""
        task = self._ray.remote(max_calls=1, max_retries=RETRIES, **self._resources)(_call)
        with self._plain_errors():
            return _unless_error(self._ray.get(task.remote(self._setup, method, *arguments)))

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"ray\.")
                yield
        except self._ray.exceptions.RayError as error:
            reason = getattr(error, "cause", None) or str(error).strip().partition("\n")[0]
            raise ClipcheckError(f"a Ray worker failed: {reason}") from error


def _call(setup: Setup, method: str, *arguments: object) -> object:
    return Worker(setup).answer(method, *arguments)


def _unless_error(result: T | ClipcheckError) -> T:
    if isinstance(result, ClipcheckError):
        raise result
    return result
