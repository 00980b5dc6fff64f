"""Builds the tuned tower, holds it to the stock one, and falls back where it must."""

from typing import Any

import torch
from torch import Tensor

from harness.errors import ClipcheckError
from harness.models.devices import choose_device, is_native, threads
from harness.models.encoder import Facts
from harness.models.inputs import ImageInputs, Inputs, collate
from harness.models.probe_inputs import least_cosine, probes
from harness.models.spec import ModelSpec
from harness.models.stock import Stock, stock_encoder
from harness.models.torch_encoder import CpuUse, TorchEncoder, logit_scale
from harness.models.tuned.kernels import ROWS
from harness.models.tuned.layout import Layout, NotCovered, layout_of
from harness.models.tuned.pixels import BytePixels
from harness.models.tuned.routes import routes
from harness.models.tuned.tower import Route, Tower

LEAST_COSINE = {"fp32": 0.99999, "tf32": 0.9999, "bf16": 0.999, "fp16": 0.999}
"""To the stock model in fp32, on the probes."""

_PROBES = {"image": 2, "text": 3}
_CALIBRATION_PROBES = {"image": 4, "text": 5}
_MOST_STREAMS = 8  # more would queue for Python's lock


def tuned_encoder(stock: Stock, spec: ModelSpec) -> TorchEncoder:
    device = choose_device(spec.device)
    try:
        if device.type not in ("cpu", "cuda"):
            raise NotCovered(f"it does not cover the device {device.type}")
        if spec.precision == "int8" and device.type != "cpu":
            raise NotCovered("set 'device: cpu'")
        return _first_that_agrees(stock, layout_of(stock.model, stock.modality), spec, device)
    except NotCovered as reason:
        return stock_encoder(stock, spec, fallback=str(reason))
    except ClipcheckError:
        raise
    except Exception as error:  # it rests on parts of torch and transformers that may change
        return stock_encoder(stock, spec, fallback=f"it raised {type(error).__name__}: {error}")


def _first_that_agrees(
    stock: Stock, layout: Layout, spec: ModelSpec, device: torch.device
) -> TorchEncoder:
    items = probes(stock.modality, _PROBES[stock.modality])
    reference = stock_encoder(stock, ModelSpec(id=spec.id, device="cpu"))
    prepared = [reference.prepare(item) for item in items]
    expected = reference.forward(prepared)
    tokens = layout.embed(_main(_tensors(stock.inputs, items))).shape[1]
    for route in routes(spec.precision, device, tokens, stock.modality == "image"):
        try:
            encoder = _build(stock, layout, route, device, tokens)
            cosine = least_cosine(encoder.forward([encoder.prepare(x) for x in items]), expected)
        except (AttributeError, RuntimeError) as error:
            reason = f"its {route.precision} kernels cannot run here: {error}"
            continue
        if cosine >= _least_cosine(route.precision, spec.precision, device):
            return encoder
        reason = f"it disagrees with the stock model (cosine {cosine:.6f} in {route.precision})"
    raise NotCovered(reason)


def _least_cosine(precision: str, asked: str, device: torch.device) -> float:
    if precision != "int8":
        return LEAST_COSINE[precision]
    if asked == "int8":
        return 0.9  # the user wants to measure its loss, so only a broken one is refused
    # The worst photos stray a few times as far as the probes, and should stay above 0.995.
    # Where bf16 is next in line, giving int8 up costs little.
    return 0.9985 if is_native("bf16", device) else 0.9975


def _build(
    stock: Stock, layout: Layout, route: Route, device: torch.device, tokens: int
) -> TorchEncoder:
    inputs: Inputs = stock.inputs
    pixels = None
    if isinstance(inputs, ImageInputs) and BytePixels.covers(inputs.processor):
        inputs = pixels = BytePixels(inputs, device)
    tower = Tower(layout, route, device)
    # Once it has seen a block this large freed, glibc keeps freed memory for the next layer.
    # Otherwise it hands it back each time, and page faults take a tenth of the time.
    torch.empty(31 * 2**20, dtype=torch.uint8)

    def together(**tensors: Tensor) -> Tensor:
        return tower(pixels.normalise(_main(tensors)) if pixels else _main(tensors))

    def one_by_one(**tensors: Tensor) -> Tensor:
        """Rounding magnifies the least difference, so an item is computed alone and unpadded."""
        rows, mask = _main(tensors), tensors.get("attention_mask")
        lengths = [None] * len(rows) if mask is None else mask.sum(1).tolist()
        pairs = zip(rows, lengths, strict=True)
        return torch.cat([together(alone=row[None, :length]) for row, length in pairs])

    if route.precision == "int8":
        modality = stock.modality
        samples = probes(modality, _CALIBRATION_PROBES[modality], skip=_PROBES[modality])
        with torch.inference_mode(), threads(1):
            together(**_tensors(inputs, samples))
    facts = Facts(
        path=f"tuned ({route.name})",
        tuned=True,
        device=device.type,
        precision=route.precision,
        logit_scale=logit_scale(stock.model),
        notes=stock.notes,
    )
    network = one_by_one if route.precision == "int8" else together
    cpu = CpuUse(min(max(ROWS // tokens, 1), 64), _MOST_STREAMS)
    return TorchEncoder(inputs, network, device, facts, cpu)


def _tensors(inputs: Inputs, items: list[Any]) -> dict[str, Tensor]:
    arrays = collate([inputs.prepare(item) for item in items])
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _main(tensors: dict[str, Tensor]) -> Tensor:
    """The pixels or the token ids."""
    return next(iter(tensors.values()))
