"""What embeds the missing vectors of a request, and the one that does it in this process."""

import time
from collections.abc import Callable, Iterator
from typing import Protocol

from harness.data.images import decode
from harness.data.perturb import Perturbation
from harness.embedding.items import Batch, Item, even_batches
from harness.embedding.pipeline import Pipeline, read_checked
from harness.embedding.shelf import Answer, Shelf, entries_of
from harness.models.encoder import Encoder, Facts, Plan
from harness.storage.claims import Claims
from harness.storage.machine import core_share

POLL_SECONDS = 0.05
PATIENCE_SECONDS = 120.0
"""A process that holds claims and shows no progress for this long is taken to be suspended."""


class Job:
    """A request on its way to being answered."""

    def __init__(
        self,
        answer: Answer,
        shelf: Shelf,
        perturbation: Perturbation | None,
        report: Callable[[int], None],
    ) -> None:
        self.answer, self.shelf, self.perturbation = answer, shelf, perturbation
        self._report = report

    def missing_rows(self) -> list[int]:
        return self.answer.items.in_working_order(self.answer.missing.values())

    def look_again(self, keys: list[str]) -> None:
        """Take what another process has embedded since the last look."""
        self.answer.fill(self.shelf.get_many(keys))
        self._report(len(self.answer.missing))

    def deliver(self, batch: Batch) -> None:
        entries = entries_of(batch)
        self.answer.fill(entries.items())  # first, since it refuses a vector of another dimension
        self.shelf.put_many(entries)
        self._report(len(self.answer.missing))


class Engine(Protocol):
    @property
    def facts(self) -> Facts: ...

    def complete(self, job: Job) -> None:
        """Deliver every missing vector, or raise."""

    def inspect(self, item: Item) -> dict[str, str]: ...


class LocalEngine:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder

    @property
    def facts(self) -> Facts:
        return self.encoder.facts

    def inspect(self, item: Item) -> dict[str, str]:
        is_text = isinstance(item.content, str)
        return self.encoder.inspect(item.content if is_text else decode(read_checked(item)))

    def complete(self, job: Job) -> None:
        """Embed what no other process has claimed; then wait for the rest, or take it over."""
        plan, missing = self.encoder.plan(core_share()), job.answer.missing
        last_progress = time.monotonic()
        while before := len(missing):
            patient = time.monotonic() - last_progress < PATIENCE_SECONDS
            self._one_pass(job, plan, Claims(job.shelf.section, job.shelf.cached and patient))
            if len(missing) < before:
                last_progress = time.monotonic()
            else:
                time.sleep(POLL_SECONDS)

    def _one_pass(self, job: Job, plan: Plan, claims: Claims) -> None:
        items, missing = job.answer.items, job.answer.missing

        def claimed() -> Iterator[list[Item]]:
            for rows in even_batches(job.missing_rows(), plan):
                keys = [items.keys[row] for row in rows if claims.take(items.keys[row])]
                job.look_again(keys)
                claims.release(key for key in keys if key not in missing)
                if batch := [items[missing[key]] for key in keys if key in missing]:
                    yield batch

        def deliver(batch: Batch) -> None:
            job.deliver(batch)
            claims.release(batch.keys)

        with claims:
            unreadable = Pipeline(self.encoder, plan, job.perturbation).run(claimed(), deliver)
        items.refuse_unreadable(unreadable)
