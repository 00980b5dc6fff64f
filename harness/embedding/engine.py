"""What embeds the missing vectors of a request, and the one that does it in this process."""

import time
from collections.abc import Iterator
from typing import Protocol

from harness.data.images import decode
from harness.embedding.items import Batch, Item, even_batches
from harness.embedding.pipeline import Pipeline, read_checked
from harness.embedding.request import Request
from harness.models.encoder import Encoder, Facts, Plan
from harness.storage.claims import Claims
from harness.storage.machine import core_share

POLL_SECONDS = 0.05
PATIENCE_SECONDS = 120.0
"""A process that holds claims and shows no progress for this long is taken to be suspended."""


class Engine(Protocol):
    @property
    def facts(self) -> Facts: ...

    def complete(self, request: Request) -> None:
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

    def complete(self, request: Request) -> None:
        """Embed what no other process has claimed; then wait for the rest, or take it over."""
        plan, missing = self.encoder.plan(core_share()), request.missing
        last_progress = time.monotonic()
        while before := len(missing):
            patient = time.monotonic() - last_progress < PATIENCE_SECONDS
            self._one_pass(
                request, plan, Claims(request.shelf.section, request.shelf.cached and patient)
            )
            if len(missing) < before:
                last_progress = time.monotonic()
            else:
                time.sleep(POLL_SECONDS)

    def _one_pass(self, request: Request, plan: Plan, claims: Claims) -> None:
        items, missing = request.items, request.missing

        def claimed() -> Iterator[list[Item]]:
            for rows in even_batches(request.missing_rows(), plan):
                keys = [items.keys[row] for row in rows if claims.take(items.keys[row])]
                request.look_up(keys)
                claims.release(key for key in keys if key not in missing)
                if batch := [items[missing[key]] for key in keys if key in missing]:
                    yield batch

        def deliver(batch: Batch) -> None:
            request.deliver(batch)
            claims.release(batch.keys)

        with claims:
            unreadable = Pipeline(self.encoder, plan, request.perturbation).run(claimed(), deliver)
        items.refuse_unreadable(unreadable)
