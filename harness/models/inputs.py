"""From an image or a text to a checkpoint's input arrays, one item at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

import numpy as np
from PIL import Image

from harness.errors import ModelError
from harness.models.encoder import Modality
from harness.models.families import SIGLIP
from harness.records.base import Arrays


@dataclass(frozen=True)
class Prepared:
    arrays: Arrays
    """By the model's argument name, with no batch axis."""
    truncated: bool = False


class Inputs(Protocol):
    def prepare(self, item: Any) -> Prepared: ...

    def inspect(self, item: Any) -> dict[str, str]: ...


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Its loading report would list the tower that we leave out."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def load_config(folder: Path, trusted: bool) -> Any:
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(folder, trust_remote_code=trusted)
    if "AutoModel" in (getattr(config, "auto_map", None) or {}) and not trusted:
        # transformers would run its own class for that model type, in place of the checkpoint's.
        raise ValueError("the checkpoint needs trust_remote_code")
    config.return_dict = True
    if hasattr(config, "mask_ratio"):  # ViT-MAE hides patches at random, even when it evaluates.
        config.mask_ratio = 0.0
    return config


def load_inputs(
    folder: Path, config: Any, modality: Modality, trusted: bool
) -> "ImageInputs | TextInputs":
    options: dict[str, Any] = {"trust_remote_code": trusted, "local_files_only": True}
    if modality == "text":
        from transformers import AutoTokenizer

        if not any(any(folder.glob(name)) for name in ("tokenizer.json", "vocab*", "*.model")):
            # transformers would make an empty one, and every text would get the same vector.
            raise ValueError("it has no tokenizer; save the processor with the model")
        return TextInputs(AutoTokenizer.from_pretrained(folder, **options), config)
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    if not any(folder.glob("*processor_config.json")) and config.model_type != "timm_wrapper":
        raise ValueError("it has no preprocessor_config.json; save the processor with the model")
    # The default turns to torchvision wherever that is installed, and resizes differently.
    processor = AutoImageProcessor.from_pretrained(folder, backend="pil", **options)
    patch = getattr(getattr(config, "vision_config", config), "patch_size", None)
    return ImageInputs(processor, patch if isinstance(patch, int) else None)


def collate(batch: Sequence[Prepared]) -> Arrays:
    """Stack the items. Shorter texts are padded on the right with zeros, which their mask hides."""
    stacked = {}
    for name in batch[0].arrays:
        rows = [item.arrays[name] for item in batch]
        longest = max(map(len, rows))
        stacked[name] = np.stack(
            [row if len(row) == longest else np.pad(row, (0, longest - len(row))) for row in rows]
        )
    return stacked


def describe_pixels(shape: Sequence[int], patch: int | None) -> dict[str, str]:
    seen = {"Pixels": " x ".join(map(str, shape))}
    if patch:
        seen["Patch grid"] = _grid(shape[-2] // patch, shape[-1] // patch, patch)
    return seen


def _grid(rows: int, columns: int, patch: int | None) -> str:
    return f"{rows} x {columns} = {rows * columns} patches of {patch} x {patch} pixels"


class ImageInputs:
    def __init__(self, processor: Any, patch: int | None) -> None:
        self.processor, self.patch = processor, patch

    def prepare(self, item: Image.Image) -> Prepared:
        batch = self.processor(images=[item], return_tensors="np")
        return Prepared({name: np.asarray(values[0]) for name, values in batch.items()})

    def inspect(self, item: Image.Image) -> dict[str, str]:
        arrays = self.prepare(item).arrays
        if "spatial_shapes" not in arrays:
            return describe_pixels(arrays["pixel_values"].shape, self.patch)
        rows, columns = arrays["spatial_shapes"]
        shape = describe_pixels(arrays["pixel_values"].shape, None)
        return shape | {"Patch grid": _grid(rows, columns, self.patch)}


class TextInputs:
    def __init__(self, tokenizer: Any, config: Any) -> None:
        text = getattr(config, "text_config", config)
        self.tokenizer = tokenizer
        self.fixed_length = config.model_type in SIGLIP
        self.context: int = getattr(text, "max_position_embeddings", tokenizer.model_max_length)
        if config.model_type not in ("clip", *SIGLIP):
            self.context = min(self.context, tokenizer.model_max_length)
        # SigLIP 2 learnt lower-case text, but some of its checkpoints' tokenizers keep the case.
        self.lower = self.fixed_length and type(tokenizer).__name__ != "SiglipTokenizer"
        self._lock = Lock()  # a call changes a fast tokenizer's truncation setting
        tokenizer.truncation_side = "right"
        # CLIP pools its end token; old configs say 2, and mean the highest id.
        end = text.eos_token_id if config.model_type == "clip" else 2
        if end != 2 and end not in self._ids("a")[0]:
            raise ModelError(
                f"the model's config gives {end} as its end token, which its tokenizer never "
                f"writes, so every text would get one vector; set text_config.eos_token_id to "
                f"{tokenizer.eos_token_id}"
            )

    def prepare(self, item: str) -> Prepared:
        ids, truncated = self._ids(item)
        if self.fixed_length:
            padding = [self.tokenizer.pad_token_id] * (self.context - len(ids))
            return Prepared({"input_ids": np.array(ids + padding, np.int64)}, truncated)
        mask = np.ones(len(ids), np.int64)
        return Prepared({"input_ids": np.array(ids, np.int64), "attention_mask": mask}, truncated)

    def inspect(self, item: str) -> dict[str, str]:
        ids, _ = self._ids(item)
        padding = f", padded to {self.context}" if self.fixed_length else ""
        return {
            "Tokens": " ".join(self.tokenizer.convert_ids_to_tokens(ids)),
            "Token ids": " ".join(map(str, ids)),
            "Length": f"{len(ids)} tokens{padding}",
        }

    def _ids(self, text: str) -> tuple[list[int], bool]:
        text = text.lower() if self.lower else text
        with self._lock:
            ids = self.tokenizer.encode(text, truncation=True, max_length=self.context + 1)
            if len(ids) <= self.context:
                return ids, False
            return self.tokenizer.encode(text, truncation=True, max_length=self.context), True
