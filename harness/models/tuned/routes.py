"""Which kernels suit this hardware, by a short measurement that is remembered."""

import json
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import torch

from harness.models.devices import HALVES, is_native, threads
from harness.models.tuned import kernels
from harness.models.tuned.int8 import Int8Linear, weight_levels
from harness.models.tuned.kernels import Dense, Linear, PackedLinear, TorchLinear
from harness.models.tuned.tower import Route
from harness.storage.hashing import digest_of, source_digest
from harness.storage.machine import hardware
from harness.storage.store import Store

ATTENTIONS = {
    "fused": kernels.fused_attention,
    "batched": kernels.product_attention,
    "grouped": kernels.convolved_attention,
}
_CPU = torch.device("cpu")
_CLEAR_GAIN = 1.1
_HOPELESS_SECONDS = 0.5
_CAPS = ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS")
Trial = Callable[[], Callable[[], object]]
"""Sets a kernel up, and returns the call to time."""


def routes(precision: str, device: torch.device, tokens: int, for_images: bool) -> Iterator[Route]:
    """The routes for a precision, best first. `fast` has several, in case one strays too far."""
    if device.type != "cpu":
        for each in ("fp16", "bf16", "fp32") if precision == "fast" else (precision,):
            yield float_route(each, "torch", "fused", device)
        return
    precisions = ["fp32" if precision == "tf32" else precision]
    if precision == "fast":
        # int8 takes one item at a time, which a short text is too small to gain from.
        halves = [half for half in HALVES if is_native(half, device)]
        precisions = ["fp32", *halves, *(["int8"] if for_images else [])]
        precisions.sort(key=lambda each: min(_linear_seconds(each).values()))
    for each in precisions:
        if each == "int8":
            yield int8_route()
        else:
            linear = _quickest(_linear_seconds(each))
            yield float_route(each, linear, _quickest(_attention_seconds(each, tokens)), device)


def float_route(precision: str, linear: str, attention: str, device: torch.device) -> Route:
    dtype = HALVES.get(precision, torch.float32)
    name = f"{linear} products, {attention} attention"
    fp32 = _linear(linear, torch.float32, device)
    return Route(
        name, precision, _linear(linear, dtype, device), fp32, ATTENTIONS[attention], dtype
    )


def int8_route() -> Route:
    """Nothing here is left to a measurement: other kernels would round some values another way."""
    attention, dtype = (
        ("batched", torch.bfloat16) if is_native("bf16", _CPU) else ("fused", torch.float32)
    )
    name = (
        f"oneDNN products on {weight_levels().bit_length() + 1}-bit weights, {attention} attention"
    )
    fp32 = _linear("oneDNN", torch.float32, _CPU)
    return Route(name, "int8", Int8Linear, fp32, ATTENTIONS[attention], dtype)


def _linear(name: str, dtype: torch.dtype, device: torch.device) -> Callable[[Dense], Linear]:
    if name == "oneDNN":
        return partial(PackedLinear, dtype=dtype)
    return partial(TorchLinear, dtype=dtype, device=device)


def _linear_seconds(precision: str) -> dict[str, float]:
    def trial(name: str) -> Callable[[], object]:
        dense = Dense(_noise(768, 768), _noise(768), "gelu_tanh")
        dtype = HALVES.get(precision, torch.float32)
        linear = Int8Linear(dense) if precision == "int8" else _linear(name, dtype, _CPU)(dense)
        return partial(linear, _noise(kernels.ROWS // 2, 768))

    names = ["oneDNN"] if precision == "int8" else ["torch", "oneDNN"]
    return _seconds(f"linear {precision}", {name: partial(trial, name) for name in names})


def _attention_seconds(precision: str, tokens: int) -> dict[str, float]:
    def trial(name: str) -> Callable[[], object]:
        qkv = _noise(2, tokens, 3, 12, 64).to(HALVES.get(precision, torch.float32))
        return partial(ATTENTIONS[name], qkv, False)

    # The others hold all of an item's scores at once, which grow with the square of its tokens.
    names = list(ATTENTIONS) if tokens <= kernels.ROWS else ["fused"]
    return _seconds(
        f"attention {precision} {tokens}", {name: partial(trial, name) for name in names}
    )


def _quickest(seconds: Mapping[str, float]) -> str:
    """The first, which is what stock torch runs, unless another clearly beats it."""
    usual, best = next(iter(seconds)), min(seconds, key=seconds.__getitem__)
    return best if seconds[best] * _CLEAR_GAIN < seconds[usual] else usual


def _seconds(subject: str, trials: Mapping[str, Trial]) -> dict[str, float]:
    def measure() -> bytes:
        with threads(1):
            return json.dumps({name: _time(trial) for name, trial in trials.items()}).encode()

    machine = hardware().processor, hardware().instruction_sets, list(map(os.getenv, _CAPS))
    key = digest_of(subject, machine, torch.__version__, source_digest("models/tuned"))
    return dict(json.loads(Store("kernel timings").remember(key, measure)))


def _time(trial: Trial) -> float:
    """By the thread's own clock where that is fine enough, so that a busy machine matters less."""
    clock = time.perf_counter if os.name == "nt" else time.thread_time
    best = math.inf
    try:
        call = trial()
        for _ in range(5):
            start = clock()
            call()
            best = min(best, clock() - start)
            if best > _HOPELESS_SECONDS:
                break
    except (AttributeError, RuntimeError):  # this torch or this processor lacks the kernel
        return math.inf
    return best


def _noise(*shape: int) -> torch.Tensor:
    return torch.rand(shape, generator=torch.Generator().manual_seed(0)) - 0.5
