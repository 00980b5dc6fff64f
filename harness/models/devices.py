"""Which device and arithmetic to use, and torch's global settings, changed only for a while."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Lock
from typing import Any, Generic, TypeVar

import torch

from harness.errors import ModelError

T = TypeVar("T")
HALVES = {"bf16": torch.bfloat16, "fp16": torch.float16}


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


class _Setting(Generic[T]):
    """One of torch's settings. On leaving, it is put back as the first thread to enter found it."""

    def __init__(self, read: Callable[[], T], write: Callable[[T], None], per_thread: bool) -> None:
        self._read, self._write, self._per_thread = read, write, per_thread
        self._lock = Lock()
        self._inside = 0

    @contextmanager
    def __call__(self, value: T | None) -> Iterator[None]:
        with self._lock:
            found = self._read()
            if not self._inside:
                self._before = found
            self._inside += 1
            if value is not None and value != found:
                self._write(value)
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if self._per_thread or not self._inside:
                    self._write(self._before)


_backends: Any = torch.backends
_FP32_SWITCHES = (_backends.cuda.matmul, _backends.cudnn.conv, _backends.mkldnn.matmul)


def _set_fp32(modes: tuple[str, ...]) -> None:
    for switch, mode in zip(_FP32_SWITCHES, modes, strict=True):
        switch.fp32_precision = mode


_fp32 = _Setting(
    lambda: tuple(switch.fp32_precision for switch in _FP32_SWITCHES), _set_fp32, per_thread=False
)
threads = _Setting(torch.get_num_threads, torch.set_num_threads, per_thread=True)
"""How many cores torch uses in the calling thread."""


def fp32_products(tf32: bool) -> AbstractContextManager[None]:
    on_cuda = "tf32" if tf32 else "ieee"
    return _fp32((on_cuda, on_cuda, "ieee"))
