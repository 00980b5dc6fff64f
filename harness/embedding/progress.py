"""Progress with its rate: a bar on a terminal, a line now and then elsewhere."""

from time import monotonic
from typing import TYPE_CHECKING, Self, TextIO

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

BAR_AFTER_SECONDS = 1.0
LINE_EVERY_SECONDS = 15.0


class Progress:
    """Short work shows nothing."""

    def __init__(self, stream: TextIO | None, model: str, noun: str, total: int) -> None:
        self._stream, self._model, self._noun, self._total = stream, model, noun, total
        self._terminal = stream is not None and stream.isatty()
        self._start = self._last_line = monotonic()
        self._bar: Bar | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, remaining: int) -> None:
        now, done = monotonic(), self._total - remaining
        if self._stream is None or now - self._start < BAR_AFTER_SECONDS:
            return
        rate = done / max(now - self._start, 1e-9)
        status = f"{done:,} of {self._total:,} {self._noun}s, {rate:,.1f} a second"
        if self._terminal:
            self._bar = self._bar or self._start_bar()
            self._bar.update(self._bar.task_ids[0], completed=done, status=status)
        elif now - self._last_line >= LINE_EVERY_SECONDS:
            fresh = "\n" * (self._last_line == self._start)  # pytest's line may be unfinished
            self._last_line = now
            print(f"{fresh}embedding with {self._model!r}: {status}", file=self._stream, flush=True)

    def _start_bar(self) -> "Bar":
        from rich import progress
        from rich.console import Console

        console = Console(file=self._stream)
        console.line()  # the bar erases its line, and pytest's may be unfinished
        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task(self._model, total=self._total, status="")
        bar.start()
        return bar
