"""Which device and arithmetic to use, and torch's global settings, changed only for a while."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import torch

from harness.errors import ModelError

HALVES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_USUAL_THREADS = torch.get_num_threads()


def choose_device(asked: str) -> torch.device:
    found = torch.accelerator.current_accelerator(check_available=True)
    if asked == "auto":
        return torch.device(found.type if found and found.type in ("cuda", "mps") else "cpu")
    device = torch.device(asked)
    if device.type != "cpu" and not (
        found
        and found.type == device.type
        and (device.index or 0) < torch.accelerator.device_count()
    ):
        raise ModelError(f"torch finds no device {asked!r} on this machine; use 'device: auto'")
    return device


def is_native(precision: str, device: torch.device) -> bool:
    """Whether the hardware computes in this half precision; elsewhere torch emulates it."""
    if device.type == "cuda":
        return precision == "fp16" or torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type != "cpu":
        return True
    has = torch.cpu.get_capabilities()
    if has["architecture"] != "x86_64":
        return bool(has.get("bf16" if precision == "bf16" else "fp16_arith"))
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and bool(has.get(f"avx512_{precision}"))


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Torch uses this many cores in the calling thread."""
    if count is None or count == torch.get_num_threads() == _USUAL_THREADS:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(_USUAL_THREADS)


class _Fp32Products:
    """Holds torch's fp32 arithmetic at one setting while any thread is inside."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._inside = 0
        self._before: list[str] = []

    @contextmanager
    def __call__(self, tf32: bool) -> Iterator[None]:
        cuda = [torch.backends.cuda.matmul, torch.backends.cudnn.conv]  # type: ignore[attr-defined]
        switches = [*cuda, torch.backends.mkldnn.matmul]  # type: ignore[attr-defined]
        with self._lock:
            if not self._inside:
                self._before = [switch.fp32_precision for switch in switches]
            self._inside += 1
            for switch in switches:
                switch.fp32_precision = "tf32" if tf32 and switch in cuda else "ieee"
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    for switch, before in zip(switches, self._before, strict=True):
                        switch.fp32_precision = before


fp32_products = _Fp32Products()
