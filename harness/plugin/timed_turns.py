"""Under xdist, a timed case has the machine to itself."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock


@contextmanager
def turn(folder: Path, worker: str, alone: bool) -> Iterator[None]:
    """A worker holds its own lock while it works; to be alone, the door and every lock."""
    with ExitStack() as held:
        door = held.enter_context(FileLock(folder / "door.lock"))
        own = folder / f"worker-{worker}.lock"
        own.touch()
        for path in sorted(folder.glob("worker-*.lock")) if alone else [own]:
            held.enter_context(FileLock(path))
        if not alone:
            door.release()
        yield
