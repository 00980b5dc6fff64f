"""The `open_clip` back end: a hub model or a folder in its format, or a file of weights."""

from collections import Counter
from collections.abc import Collection
from threading import Lock
from typing import Any

import numpy as np

from harness.errors import ModelError, import_extra
from harness.models.checkpoint import Checkpoint, loading, settings_files
from harness.models.encoder import Encoder, Modality
from harness.models.inputs import Prepared, describe_pixels
from harness.models.spec import ModelSpec

_CONFIG = "open_clip_config.json"
_WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.bin")


class OpenClipModel:
    has_text = True

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        if bool(spec.architecture) != bool(spec.path and spec.path.is_file()):
            raise ModelError(
                f"{spec.label}: with open_clip, 'id' is a file of weights and 'architecture' names "
                "its model (such as ViT-B-32), or 'id' alone is a hub model or a folder"
            )
        self.checkpoint = Checkpoint.find(spec, _files)
        if not spec.architecture:
            self.checkpoint.settings(_CONFIG)
            if not set(_WEIGHTS) & set(self.checkpoint.files):  # open_clip would only warn
                raise ModelError(f"{spec.label} has no {' or '.join(_WEIGHTS)}")
        self.revision = self.checkpoint.revision
        self.identity = self.checkpoint.identity("open_clip_torch", "timm", "ftfy")

    def load(self, modality: Modality) -> Encoder:
        open_clip = import_extra("open_clip", "open-clip")
        from harness.models.torch_encoder import library_encoder

        spec = self.spec
        name = spec.architecture or f"local-dir:{self.checkpoint.folder}"
        with loading(spec):
            self._require_quick_gelu(open_clip)
            weights = str(spec.path) if spec.architecture else None
            preprocessing = _preprocessing(open_clip, name) if spec.architecture else {}
            model, _, transform = open_clip.create_model_and_transforms(
                name, weights, weights_only=True, **preprocessing
            )
            model.eval()
            if modality == "text":
                inputs: _Pixels | _Tokens = _Tokens(open_clip.get_tokenizer(name))
            else:
                inputs = _Pixels(transform, getattr(model.visual, "patch_size", (None,))[0])
        encode = getattr(model, f"encode_{modality}")
        return library_encoder(spec, "open_clip", model, inputs, lambda batch: encode(batch))

    def _require_quick_gelu(self, open_clip: Any) -> None:
        """With plain GELU, OpenAI's weights load without complaint and give worse vectors."""
        if self.spec.architecture:
            config = open_clip.get_model_config(self.spec.architecture)
        else:
            config = self.checkpoint.settings(_CONFIG)["model_cfg"]
        name = self.spec.label.rpartition("/")[2].lower()
        if config and "openai" in name and not config.get("quick_gelu"):
            raise ModelError(
                f"{self.spec.label} is named as OpenAI's weights, which need QuickGELU; use an "
                f"architecture that ends in '-quickgelu', or set quick_gelu in {_CONFIG}"
            )


class _Pixels:
    def __init__(self, transform: Any, patch: int | None) -> None:
        self._transform, self._patch = transform, patch

    def prepare(self, item: Any) -> Prepared:
        return Prepared({"batch": self._transform(item).numpy()})

    def inspect(self, item: Any) -> dict[str, str]:
        return describe_pixels(self._transform(item).shape, self._patch)


class _Tokens:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._lock = Lock()

    def prepare(self, item: str) -> Prepared:
        with self._lock:
            ids = self._tokenizer([item])[0].numpy()
            longer = self._tokenizer([item], context_length=len(ids) + 1)[0].numpy()
        return Prepared({"batch": ids}, truncated=not np.array_equal(ids, longer[:-1]))

    def inspect(self, item: str) -> dict[str, str]:
        ids = np.trim_zeros(self.prepare(item).arrays["batch"], "b")
        return {"Token ids": " ".join(map(str, ids))}


def _preprocessing(open_clip: Any, architecture: str) -> dict[str, Any]:
    """A file of weights does not say how to prepare images, and the default is wrong for SigLIP."""
    tags = open_clip.list_pretrained_tags_by_model(architecture)
    published = [open_clip.get_pretrained_cfg(architecture, tag) for tag in tags]
    keys = ("mean", "std", "interpolation", "resize_mode")
    usual = Counter(tuple(each.get(key) for key in keys) for each in published).most_common(1)
    return dict(zip((f"image_{key}" for key in keys), usual[0][0], strict=True)) if usual else {}


def _files(names: Collection[str]) -> list[str]:
    return settings_files(names) + [name for name in _WEIGHTS if name in names][:1]
