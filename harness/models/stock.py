"""One tower of a checkpoint, loaded and run by transformers itself."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from transformers.utils import logging

from harness.errors import ModelError, listing
from harness.models.checkpoint import Checkpoint
from harness.models.devices import choose_device
from harness.models.encoder import Facts, Modality
from harness.models.families import has_text_tower
from harness.models.inputs import Inputs, load_inputs
from harness.models.running import CpuUse, TorchEncoder, autocast, library_precision
from harness.models.spec import ModelSpec

_OTHER_TOWER = {"image": "text", "text": "vision"}


@dataclass
class Stock:
    """On the CPU, in fp32."""

    model: Any
    modality: Modality
    inputs: Inputs
    logit_scale: float | None
    notes: tuple[str, ...]

    def embed(self, **tensors: torch.Tensor) -> torch.Tensor:
        run = getattr(self.model, f"get_{self.modality}_features", self.model)
        output = run(**tensors)
        if isinstance(output, torch.Tensor):
            return output
        for name in ("image_embeds", "pooler_output"):
            if (pooled := getattr(output, name, None)) is not None:
                return torch.flatten(pooled, 1)
        if not hasattr(getattr(self.model, "embeddings", None), "cls_token"):
            raise ModelError(
                f"a {type(self.model).__name__} has neither a pooled output nor a class token; "
                "pool it yourself with 'backend: python'"
            )
        return torch.select(output.last_hidden_state, 1, 0)


def stock_encoder(stock: Stock, spec: ModelSpec, fallback: str = "") -> TorchEncoder:
    """`fallback` is why the tuned path does not run."""
    device = choose_device(spec.device)
    precision = library_precision(spec.precision, device, spec.label, fallback and f" ({fallback})")
    stock.model.to(device)
    note = f"Stock transformers ran the {stock.modality} tower, not the tuned path: {fallback}."
    facts = Facts(
        path="stock transformers",
        device=device.type,
        precision=precision,
        logit_scale=stock.logit_scale,
        notes=(*stock.notes, note) if fallback else stock.notes,
    )
    network = autocast(stock.embed, device, precision)
    return TorchEncoder(stock.inputs, network, device, facts, CpuUse())


def load_stock(checkpoint: Checkpoint, adapter: Checkpoint | None, modality: Modality) -> Stock:
    folder, trusted = checkpoint.folder, checkpoint.spec.trust_remote_code
    settings = checkpoint.settings("config.json")
    if "AutoModel" in settings.get("auto_map", {}) and not trusted:
        # transformers would run its own class of that name, in place of the checkpoint's.
        raise ValueError("trust_remote_code")
    with quiet_transformers():
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=trusted)
        own_inputs = "*token*" if modality == "text" else "*processor_config.json"
        inputs_at = adapter.folder if adapter and any(adapter.folder.glob(own_inputs)) else folder
        inputs = load_inputs(inputs_at, config, modality, trusted)
        other = _OTHER_TOWER[modality]
        shrink = config.model_type in ("clip", "siglip", "siglip2") and not (adapter or trusted)
        if shrink:
            getattr(config, f"{other}_config").num_hidden_layers = 0
        projected = "CLIPVisionModelWithProjection" in (config.architectures or [])
        kind = transformers.CLIPVisionModelWithProjection if projected else transformers.AutoModel
        model, found = kind.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            weights_only=True,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # refused below, by name
            **({} if projected else {"trust_remote_code": trusted}),
        )
        missing = {*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])}
        _refuse_random_weights(model, missing, other, checkpoint.spec.label)
        if adapter:
            model = _merged(model, adapter)
    if shrink:
        delattr(model, f"{other}_model")
    scale = None
    if has_text_tower(settings) and hasattr(model, "logit_scale") and "logit_scale" not in missing:
        scale = model.logit_scale.exp().item()
    notes = (f"The adapter was merged into {checkpoint.spec.label}.",) if adapter else ()
    return Stock(model.eval().requires_grad_(False), modality, inputs, scale, notes)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Its loading report would list the tower that we leave out."""
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def _refuse_random_weights(model: Any, missing: set[str], other: str, label: str) -> None:
    if model.config.model_type == "vit" or any(key.startswith("pooler.") for key in missing):
        model.pooler = None  # a classifier has none, and transformers makes one up
    unused = ("pooler.", f"{other}_", "visual_" if other == "vision" else "text_", "logit_")
    needed = [key for key in missing if not key.startswith(unused) and "mask_token" not in key]
    if needed:
        raise ModelError(
            f"{label} lacks weights that its config.json calls for, or has them in another "
            f"shape, so they would be random: {listing(sorted(needed), 4)}"
        )


def _merged(model: Any, adapter: Checkpoint) -> Any:
    import peft

    config = peft.PeftConfig.from_pretrained(str(adapter.folder))
    stored = peft.load_peft_weights(str(adapter.folder), device="cpu")
    with warnings.catch_warnings(action="ignore"):
        wrapped = peft.PeftModel(model, config)
        # peft passes over weights whose names do not fit, which leaves the bare model.
        expected = peft.get_peft_model_state_dict(wrapped, save_embedding_layers=False)
        if unmatched := stored.keys() ^ expected.keys():
            raise ModelError(
                f"the adapter {adapter.spec.label} does not fit its base model "
                f"({listing(sorted(unmatched), 2)}); merge it with peft's merge_and_unload(), "
                "and save the result"
            )
        peft.set_peft_model_state_dict(wrapped, stored)
        return wrapped.merge_and_unload()
