"""The machine's speed of the moment, which on a shared runner depends on the neighbours."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from harness.storage.machine import cores


def _arithmetic(_: int) -> None:
    matrix = np.ones((512, 512), dtype=np.float32)
    for _ in range(6):
        matrix @ matrix


def yardstick_seconds() -> float:
    """How long fixed arithmetic takes on every core at once. Baselines rely on it as it is."""
    times = []
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(cores()) as pool:
        for _ in range(3):
            start = perf_counter()
            list(pool.map(_arithmetic, range(cores())))
            times.append(perf_counter() - start)
    return median(times)
