"""One tower of a checkpoint, loaded and run by transformers itself."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from harness.errors import ModelError, listing
from harness.models.checkpoint import Checkpoint
from harness.models.encoder import Modality
from harness.models.families import SIGLIP
from harness.models.inputs import Inputs, load_config, load_inputs, quiet_transformers
from harness.models.spec import ModelSpec
from harness.models.torch_encoder import TorchEncoder, library_encoder

_OTHER_TOWER = {"image": "text", "text": "vision"}


@dataclass
class Stock:
    """On the CPU, in fp32."""

    model: Any
    modality: Modality
    inputs: Inputs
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
    note = f"Stock transformers ran the {stock.modality} tower, not the tuned path: {fallback}."
    notes = (*stock.notes, note) if fallback else stock.notes
    return library_encoder(
        spec, "stock transformers", stock.model, stock.inputs, stock.embed, notes
    )


def load_stock(checkpoint: Checkpoint, adapter: Checkpoint | None, modality: Modality) -> Stock:
    folder, spec = checkpoint.folder, checkpoint.spec
    with quiet_transformers():
        config = load_config(folder, spec.trust_remote_code)
        own_inputs = "*token*" if modality == "text" else "*processor_config.json"
        inputs_at = adapter.folder if adapter and any(adapter.folder.glob(own_inputs)) else folder
        inputs = load_inputs(inputs_at, config, modality, spec.trust_remote_code)
        other = _OTHER_TOWER[modality]
        separable = config.model_type in ("clip", *SIGLIP) and not (
            adapter or spec.trust_remote_code
        )
        if separable:
            getattr(config, f"{other}_config").num_hidden_layers = 0
        model = load_weights(folder, config, modality, spec)
        if separable:
            delattr(model, f"{other}_model")
        if adapter:
            model = _merged(model, adapter)
    notes = (f"The adapter was merged into {spec.label}.",) if adapter else ()
    return Stock(model.eval().requires_grad_(False), modality, inputs, notes)


def load_weights(folder: Path, config: Any, modality: Modality, spec: ModelSpec) -> Any:
    """transformers fills in what a checkpoint lacks at random; here that is an error."""
    projected = "CLIPVisionModelWithProjection" in (config.architectures or [])
    kind = transformers.CLIPVisionModelWithProjection if projected else transformers.AutoModel
    model, found = kind.from_pretrained(
        folder,
        config=config,
        dtype=torch.float32,
        weights_only=True,
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # refused below, by name
        **({} if projected else {"trust_remote_code": spec.trust_remote_code}),
    )
    missing = {*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])}
    if config.model_type == "vit" or any(key.startswith("pooler.") for key in missing):
        model.pooler = None  # a classifier has none, so its class token is the vector
    if "logit_scale" in missing:
        model.logit_scale = None
    unused = ("pooler.", "logit_", *(("text_",) if modality == "image" else ("vision_", "visual_")))
    if needed := [key for key in missing if not key.startswith(unused) and "mask_token" not in key]:
        raise ModelError(
            f"{spec.label} lacks weights that its config.json calls for, or has them in another "
            f"shape, so they would be random: {listing(sorted(needed), 4)}"
        )
    return model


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
