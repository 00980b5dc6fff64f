"""A bound on the decoded pixels in memory, whatever the images' sizes."""

import threading
from time import perf_counter


class Stopped(Exception):
    """The run ended while this thread was waiting."""


class PixelBudget:
    """Admits images in ticket order while under the limit, so it is passed by one image at most.

    The order matters: later images could otherwise fill it while a batch waits for an earlier one.
    """

    def __init__(self, limit: int) -> None:
        self._limit, self._held, self._turn, self._stopped = limit, 0, 0, False
        self._changed = threading.Condition()

    def acquire(self, ticket: int, pixels: int) -> float:
        """Wait for room, and return the seconds waited."""
        start = perf_counter()
        with self._changed:
            while not self._stopped and (ticket != self._turn or self._held >= self._limit):
                self._changed.wait()
            if self._stopped:
                raise Stopped
            self._held += pixels
            self._turn += 1
            self._changed.notify_all()
        return perf_counter() - start

    def release(self, pixels: int) -> None:
        with self._changed:
            self._held -= pixels
            if self._held < self._limit <= self._held + pixels:
                self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
