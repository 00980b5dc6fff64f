"""Runs any torch network as an `Encoder`, on the CPU or an accelerator."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from threading import local
from typing import Any

import numpy as np
import torch

from harness.errors import ModelError
from harness.models.devices import HALVES, fp32_products, is_native, threads
from harness.models.encoder import Facts, Plan
from harness.models.inputs import Inputs, collate
from harness.records.base import Vectors

Network = Callable[..., torch.Tensor]
"""Takes a batch of tensors as keywords, and gives a row for each item."""

ACCELERATOR_BATCH = 64


@dataclass(frozen=True)
class CpuUse:
    batch_size: int = 8
    most_streams: int = 1
    """Batches side by side, each on its share of the cores, beat one batch on all of them."""


class TorchEncoder:
    def __init__(
        self, inputs: Inputs, network: Network, device: torch.device, facts: Facts, cpu: CpuUse
    ) -> None:
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else ""
        notes = facts.notes
        if facts.precision in HALVES and not is_native(facts.precision, device):
            notes += (
                f"This hardware only emulates {facts.precision}, which is slow; "
                "use 'precision: fast'.",
            )
        self.facts = facts.model_copy(update={"device_name": name, "notes": notes})
        self._inputs, self._network, self._device, self._cpu = inputs, network, device, cpu
        self._threads: int | None = None
        self._fits: int | None = None
        self._per_thread = local()
        if device.type == "cuda":
            torch.cuda.synchronize(device)  # other streams read the weights from here on

    def plan(self, cores: int) -> Plan:
        if self._device.type != "cpu":
            self._threads = 1
            streams = 2 if self._device.type == "cuda" and self._cpu.most_streams > 1 else 1
            return Plan(ACCELERATOR_BATCH, streams, decoders=min(cores, 16))
        options = range(1, min(cores, self._cpu.most_streams) + 1)
        streams = max(options, key=lambda count: (cores // count * count, count))
        self._threads = cores // streams
        return Plan(self._cpu.batch_size, streams, decoders=-(-cores // 4))

    def prepare(self, item: Any) -> Any:
        return self._inputs.prepare(item)

    def forward(self, prepared: list[Any]) -> Vectors:
        while True:
            size = min(len(prepared), self._fits or len(prepared))
            try:
                starts = range(0, len(prepared), size)
                return np.concatenate([self._run(prepared[at : at + size]) for at in starts])
            except RuntimeError as error:
                if "out of memory" not in str(error):
                    raise
                if size == 1:
                    raise ModelError(
                        f"the {self._device.type} device ran out of memory on a single item; "
                        "free it, or use 'precision: fast' or 'device: cpu'"
                    ) from None
                self._fits = size // 2

    def truncated(self, prepared: Any) -> bool:
        return bool(prepared.truncated)

    def inspect(self, item: Any) -> dict[str, str]:
        return self._inputs.inspect(item)

    def _run(self, batch: list[Any]) -> Vectors:
        with (
            torch.inference_mode(),
            threads(self._threads),
            fp32_products(tf32=self.facts.precision == "tf32"),
            self._own_stream(),
        ):
            return self._network(**self._arguments(batch)).float().cpu().numpy()

    def _arguments(self, batch: list[Any]) -> dict[str, Any]:
        tensors = {name: torch.from_numpy(array) for name, array in collate(batch).items()}
        pinned = self._device.type == "cuda"
        return {
            name: (tensor.pin_memory() if pinned else tensor).to(self._device, non_blocking=pinned)
            for name, tensor in tensors.items()
        }

    def _own_stream(self) -> AbstractContextManager[Any]:
        """With a CUDA stream for each thread, one batch is copied while another is computed."""
        if self._device.type != "cuda":
            return nullcontext()
        if not hasattr(self._per_thread, "stream"):
            self._per_thread.stream = torch.cuda.Stream(self._device)  # type: ignore[no-untyped-call]
        return torch.cuda.stream(self._per_thread.stream)


def library_precision(asked: str, device: torch.device, label: str, why: str = "") -> str:
    """What a precision comes to for a library's own model, which has no int8."""
    if asked == "int8":
        raise ModelError(
            f"{label} cannot run in int8, which needs the tuned path of 'backend: auto' on a CPU"
            f"{why}; use 'precision: fast'"
        )
    if asked == "fast":
        half = "bf16" if device.type == "cpu" else "fp16"
        return half if is_native(half, device) else "fp32"
    return "fp32" if asked == "tf32" and device.type != "cuda" else asked


def autocast(network: Network, device: torch.device, precision: str) -> Network:
    """Products in half precision; layer norms and the residual stream stay in fp32."""
    if precision not in HALVES:
        return network

    def run(**tensors: Any) -> torch.Tensor:
        with torch.autocast(device.type, HALVES[precision]):
            return network(**tensors)

    return run
