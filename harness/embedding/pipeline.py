"""From file bytes or strings to unit vectors, with decoding overlapping the forward pass."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import count
from time import perf_counter
from typing import Any, NamedTuple

from PIL.Image import Image

from harness.data.images import decode, size_of
from harness.data.perturb import Perturbation
from harness.embedding.budget import PixelBudget, Stopped
from harness.embedding.items import Batch, Item
from harness.embedding.unit import unit_vectors
from harness.errors import ClipcheckError, DataError, ModelError, listing
from harness.models.encoder import Encoder, Plan
from harness.storage.hashing import digest

BATCH_PIXELS = 48_000_000
"""A batch of images that `prepare` left at full size goes forward once it holds this many."""
_PIXELS_PER_DECODER = 16_000_000


class _Ready(NamedTuple):
    item: Item
    prepared: Any
    cut: bool
    pixels: int
    """How much of the budget it still holds."""
    seconds: float


class Pipeline:
    """One pass of items through an encoder."""

    def __init__(
        self, encoder: Encoder, plan: Plan, perturbation: Perturbation | None = None
    ) -> None:
        self._encoder, self._plan, self._perturbation = encoder, plan, perturbation
        self._budget = PixelBudget(max(2 * BATCH_PIXELS, plan.decoders * _PIXELS_PER_DECODER))
        self._tickets = count()
        self._unreadable: dict[str, str] = {}
        self._decoders = ThreadPoolExecutor(plan.decoders, "clipcheck-decode")
        self._streams = ThreadPoolExecutor(plan.streams, "clipcheck-forward")
        self._stopped = threading.Event()

    def run(
        self, batches: Iterable[Sequence[Item]], deliver: Callable[[Batch], None]
    ) -> dict[str, str]:
        """Deliver each batch as it finishes, on the calling thread.

        Returns why each unreadable image is so, by key. After the first of them, the remaining
        images are only decoded, to find the others.
        """
        started = map(self._start, batches)
        ahead = max(2, -(-2 * self._plan.decoders // self._plan.batch_size))
        finish = self._finish_here if self._plan.streams == 1 else self._finish_in_streams
        interrupted = False
        try:
            for batch in finish(started, self._plan.streams + ahead):
                deliver(batch)
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            self._stopped.set()
            self._budget.stop()
            # After an error the encoder is used again, so no thread may still be inside it.
            for pool in (self._decoders, self._streams):
                pool.shutdown(wait=not interrupted, cancel_futures=True)
        return self._unreadable

    def _start(self, items: Sequence[Item]) -> deque[Future[list[_Ready]]]:
        if items and isinstance(items[0].content, str):  # too quick to be worth a task each
            return deque([self._decoders.submit(lambda: list(map(self._text, items)))])
        return deque(
            self._decoders.submit(self._image, item, next(self._tickets)) for item in items
        )

    def _finish_here(
        self, started: Iterator[deque[Future[list[_Ready]]]], window: int
    ) -> Iterator[Batch]:
        """A lone stream is the caller's thread: its torch settings hold, and Ctrl-C reaches it."""
        waiting: deque[deque[Future[list[_Ready]]]] = deque()
        for parts in started:
            waiting.append(parts)
            if len(waiting) >= window:
                yield from self._finish(waiting.popleft())
        while waiting:
            yield from self._finish(waiting.popleft())

    def _finish_in_streams(
        self, started: Iterator[deque[Future[list[_Ready]]]], window: int
    ) -> Iterator[Batch]:
        running: set[Future[list[Batch]]] = set()
        while True:
            while len(running) < window and (parts := next(started, None)) is not None:
                running.add(self._streams.submit(list, self._finish(parts)))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in sorted(done, key=lambda future: future.exception() is not None):
                yield from future.result()

    def _finish(self, parts: deque[Future[list[_Ready]]]) -> Iterator[Batch]:
        group: list[_Ready] = []
        pixels = 0
        while parts and not self._stopped.is_set():
            pixels += sum(ready.pixels for ready in parts[0].result())
            group += parts.popleft().result()  # a future that is kept would keep its image
            if group and (pixels >= BATCH_PIXELS or not parts):
                batch = None if self._unreadable else self._forward(group)
                group.clear()
                self._budget.release(pixels)
                pixels = 0
                if batch:
                    yield batch

    def _forward(self, group: list[_Ready]) -> Batch:
        start, items = perf_counter(), [ready.item for ready in group]
        with _blaming_the_model(items):
            output = self._encoder.forward([ready.prepared for ready in group])
        vectors = unit_vectors(output, items)
        preparing = sum(ready.seconds for ready in group) / min(self._plan.decoders, len(group))
        seconds = preparing + perf_counter() - start
        return Batch([item.key for item in items], vectors, [ready.cut for ready in group], seconds)

    def _text(self, item: Item) -> _Ready:
        start = perf_counter()
        with _blaming_the_model([item]):
            prepared = self._encoder.prepare(item.content)
            cut = self._encoder.truncated(prepared)
        return _Ready(item, prepared, cut, 0, perf_counter() - start)

    def _image(self, item: Item, ticket: int) -> list[_Ready]:
        start, pixels, kept = perf_counter(), 0, 0
        try:
            try:
                content = read_checked(item)
                width, height = size_of(content)
                pixels = width * height
            finally:
                start += self._budget.acquire(ticket, pixels)  # a failure takes its turn too
            image = decode(content)
            if self._unreadable:
                return []
            if self._perturbation:
                image = self._perturbation.apply(image, item.key)
            with _blaming_the_model([item]):
                prepared = self._encoder.prepare(image)
            kept = min(pixels, _pixels_in(prepared))
            return [_Ready(item, prepared, False, kept, perf_counter() - start)]
        except DataError as error:
            self._unreadable[item.key] = str(error)
            return []
        except Stopped:
            return []
        finally:
            self._budget.release(pixels - kept)


def read_checked(item: Item) -> bytes:
    """An image's bytes. Were they not those of its key, their vector would poison the cache."""
    assert not isinstance(item.content, str)
    content = item.content.read()
    if digest(content) != item.key:
        raise DataError("it changed during the run")
    return content


def _pixels_in(prepared: object) -> int:
    """The pixels of an image left at full size. A model's own input is bounded by the window."""
    return prepared.width * prepared.height if isinstance(prepared, Image) else 0


@contextmanager
def _blaming_the_model(items: list[Item]) -> Iterator[None]:
    try:
        yield
    except ClipcheckError:
        raise
    except Exception as error:
        names = listing((item.name for item in items), 4)
        raise ModelError(f"the model failed on {names}: {type(error).__name__}: {error}") from error
