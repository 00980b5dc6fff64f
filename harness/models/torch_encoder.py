"""Runs any torch network as an `Encoder`, on the CPU or an accelerator."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from threading import local
from typing import Any

import numpy as np
import torch

from harness.errors import ModelError
from harness.models.devices import HALVES, choose_device, fp32_products, is_native, threads
from harness.models.encoder import Facts, Plan
from harness.models.inputs import Inputs, collate
from harness.models.spec import ModelSpec, Precision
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


def library_encoder(
    spec: ModelSpec,
    path: str,
    model: Any,
    inputs: Inputs,
    network: Network,
    notes: Sequence[str] = (),
    kind: type[TorchEncoder] = TorchEncoder,
) -> TorchEncoder:
    """`model` runs as its library wrote it, at half precision by autocast. It has no int8."""
    device, precision = choose_device(spec.device), spec.precision
    if precision == "int8":
        raise ModelError(
            f"{spec.label} cannot run in int8, which needs the tuned path of 'backend: auto' on a "
            f"CPU; use 'precision: fast'. {' '.join(notes)}".strip()
        )
    if precision == "fast":
        half: Precision = "bf16" if device.type == "cpu" else "fp16"
        precision = half if is_native(half, device) else "fp32"
    elif precision == "tf32" and device.type != "cuda":
        precision = "fp32"
    model.to(device)

    def run(**tensors: Any) -> torch.Tensor:
        with (
            torch.autocast(device.type, HALVES[precision]) if precision in HALVES else nullcontext()
        ):
            return network(**tensors)

    scale = logit_scale(model)
    facts = Facts(
        path=path, device=device.type, precision=precision, logit_scale=scale, notes=tuple(notes)
    )
    return kind(inputs, run, device, facts, CpuUse())


def logit_scale(model: Any) -> float | None:
    """Checkpoints store its logarithm."""
    stored = getattr(model, "logit_scale", None)
    return None if stored is None else float(stored.detach().exp())
