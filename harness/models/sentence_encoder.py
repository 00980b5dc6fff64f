"""A model run by sentence-transformers' own `encode`, with its wrong defaults mended."""

from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.base.modules import Transformer
from sentence_transformers.sentence_transformer.modules import Pooling

from harness.errors import ModelError
from harness.models.checkpoint import Checkpoint
from harness.models.devices import choose_device
from harness.models.encoder import Modality
from harness.models.inputs import (
    ImageInputs,
    TextInputs,
    load_config,
    load_inputs,
    quiet_transformers,
)
from harness.models.stock import load_weights
from harness.models.torch_encoder import TorchEncoder, library_encoder

_AS_SHIPPED = "; 'as_shipped: true' measures the library's own behaviour."


class SentenceEncoder(TorchEncoder):
    """The library prepares a whole batch itself, so items reach it as they are."""

    def prepare(self, item: Any) -> Any:
        return item

    def truncated(self, prepared: Any) -> bool:
        return isinstance(prepared, str) and self._inputs.prepare(prepared).truncated

    def _arguments(self, batch: list[Any]) -> dict[str, Any]:
        return {"items": batch}


def sentence_encoder(checkpoint: Checkpoint, modality: Modality) -> TorchEncoder:
    spec, bare = checkpoint.spec, "modules.json" not in checkpoint.files
    with quiet_transformers():
        model = SentenceTransformer(
            str(checkpoint.folder),
            device=str(choose_device(spec.device)),
            trust_remote_code=spec.trust_remote_code,
            local_files_only=True,
            model_kwargs={"dtype": torch.float32},
        )
        tower = _tower(model, modality, spec.label)
        folder = _folder_of(tower, checkpoint)
        config = load_config(folder, spec.trust_remote_code)
        inputs = load_inputs(folder, config, modality, spec.trust_remote_code)
        load_weights(folder, config, modality, spec)  # the library only warns of missing ones

    notes = []
    if spec.backend == "auto":
        notes.append("It has a modules.json, so sentence-transformers ran it, not the tuned path.")
    if spec.as_shipped:
        notes.append("sentence-transformers ran with its own defaults, and nothing was cached.")
    elif isinstance(inputs, TextInputs):
        notes += _mend_texts(tower, inputs)
    else:
        notes += _mend_images(model, tower, inputs, bare)

    def encode(items: list[Any]) -> torch.Tensor:
        if isinstance(inputs, TextInputs) and not spec.as_shipped:
            # A plain string that names an image file or a URL would be embedded as that image.
            items = [{"text": text.lower() if inputs.lower else text} for text in items]
        vectors: torch.Tensor = model.encode(
            items, batch_size=len(items), convert_to_tensor=True, show_progress_bar=False
        )
        return vectors

    path = "sentence-transformers"
    return library_encoder(spec, path, tower.model, inputs, encode, notes, SentenceEncoder)


def _tower(model: Any, modality: Modality, label: str) -> Any:
    for module in model.modules():
        if isinstance(module, Transformer) and modality in module.modalities:
            return module
    raise ModelError(f"{label} has no transformer that takes {modality}s")


def _folder_of(tower: Any, checkpoint: Checkpoint) -> Path:
    """Where the tower's files are; the library does not keep that."""
    configs = [name for name in checkpoint.files if Path(name).name == "config.json"]
    kind = tower.model.config.model_type
    found = [name for name in configs if checkpoint.settings(name).get("model_type") == kind]
    return (checkpoint.folder / found[0]).parent


def _mend_texts(tower: Any, inputs: TextInputs) -> list[str]:
    options = tower.processing_kwargs.get("text", {})
    mended = {"truncation": True, "max_length": inputs.context} | options
    if inputs.fixed_length:
        mended |= {"padding": "max_length", "padding_side": "right", "return_attention_mask": False}
    tower.processing_kwargs["text"] = mended
    if not inputs.fixed_length:
        return []
    return [
        f"Texts were {'lower-cased and ' if inputs.lower else ''}padded to {mended['max_length']} "
        "tokens, as SigLIP was trained, where sentence-transformers pads to the longest of a "
        f"batch{_AS_SHIPPED}"
    ]


def _mend_images(model: Any, tower: Any, inputs: ImageInputs, bare: bool) -> list[str]:
    notes = []
    holder, name = (
        (tower.processor, "image_processor")
        if hasattr(tower.processor, "image_processor")
        else (tower, "processor")
    )
    if type(getattr(holder, name)) is not type(inputs.processor):
        setattr(holder, name, inputs.processor)
        notes.append(f"Images were resized by Pillow, not by torchvision{_AS_SHIPPED}")
    if hasattr(inputs.processor, "max_num_patches"):  # NaFlex's defaults overrule the saved ones
        saved = {key: getattr(inputs.processor, key) for key in ("max_num_patches", "patch_size")}
        tower.processing_kwargs["image"] = saved | tower.processing_kwargs.get("image", {})
    if bare and isinstance(model[-1], Pooling) and hasattr(tower.model.embeddings, "cls_token"):
        model[-1] = Pooling(tower.get_embedding_dimension(), "cls")
        notes.append(f"The vector is the class token, not the mean of all tokens{_AS_SHIPPED}")
    return notes
