"""The peak memory of a fresh process that loads a tower and embeds some items."""

import os
import pickle
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from harness.embedding.items import Item, slices
from harness.embedding.pipeline import Pipeline
from harness.errors import ModelError
from harness.models.encoder import Modality, Model
from harness.storage.machine import cores


def peak_memory_mb(model: Model, modality: Modality, items: list[Item], batch_size: int) -> float:
    import cloudpickle

    # Not multiprocessing: it would run the user's script again. The model may print, so the
    # answer comes back in a file.
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "peak")
        child = subprocess.run(
            [sys.executable, "-m", __name__, str(answer)],
            input=cloudpickle.dumps((model, modality, items, batch_size)),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
        )
        if child.returncode:
            lines = child.stderr.decode(errors="replace").strip().splitlines()
            reason = lines[-1] if lines else f"exit status {child.returncode}"
            raise ModelError(f"the fresh process that measures memory failed: {reason}")
        return int(answer.read_text()) / 1e6


def _own_peak_bytes() -> int:
    if sys.platform == "linux":  # where `ru_maxrss` would start from the parent's
        status = Path("/proc/self/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    elif sys.platform == "win32":  # noqa: RET505 (mypy follows only this form)
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _measure(answer: Path) -> None:
    model, modality, items, batch_size = pickle.load(sys.stdin.buffer)
    encoder = model.load(modality)
    plan = replace(encoder.plan(cores()), batch_size=batch_size)
    Pipeline(encoder, plan).run(slices(items, batch_size), lambda _: None)
    answer.write_text(str(_own_peak_bytes()))


if __name__ == "__main__":
    _measure(Path(sys.argv[1]))
