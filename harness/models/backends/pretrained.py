"""The `auto` and `transformers` back ends: a checkpoint in transformers' format."""

from pathlib import Path

from harness.errors import ModelError, import_extra
from harness.models.backends.sentence import SentenceModel
from harness.models.checkpoint import Checkpoint, loading
from harness.models.encoder import Encoder, Modality, Model
from harness.models.families import has_text_tower
from harness.models.hub import is_weights
from harness.models.spec import ModelSpec
from harness.storage.hashing import digest_of
from harness.storage.machine import core_share


def resolve(spec: ModelSpec) -> Model:
    checkpoint = Checkpoint.find(spec)
    if "modules.json" in checkpoint.files:
        if spec.backend == "auto":
            return SentenceModel(spec)
        raise ModelError(
            f"{spec.label} has sentence-transformers modules (modules.json), which stock "
            "transformers would leave out; use 'backend: sentence-transformers'"
        )
    if "adapter_config.json" in checkpoint.files:
        return PretrainedModel(spec, _base_of(checkpoint), adapter=checkpoint)
    return PretrainedModel(spec, checkpoint)


class PretrainedModel:
    def __init__(
        self, spec: ModelSpec, checkpoint: Checkpoint, adapter: Checkpoint | None = None
    ) -> None:
        if "open_clip_config.json" in checkpoint.files and "config.json" not in checkpoint.files:
            raise ModelError(f"{spec.label} is in open_clip's format; use 'backend: open_clip'")
        self.spec, self.checkpoint, self.adapter = spec, checkpoint, adapter
        self.has_text = has_text_tower(checkpoint.settings("config.json"))
        if not any(map(is_weights, checkpoint.files)):
            raise ModelError(
                f"{checkpoint.spec.label} has no model.safetensors or pytorch_model.bin; "
                "an export needs 'backend: onnx'"
            )
        self.revision = (adapter or checkpoint).revision
        parts = [checkpoint.identity(), adapter.identity("peft") if adapter else ""]
        self.identity = None if None in parts else digest_of(parts)

    def load(self, modality: Modality) -> Encoder:
        if self.adapter:
            import_extra("peft", "lora")
        from harness.models.devices import threads
        from harness.models.stock import load_stock, stock_encoder
        from harness.models.tuned.choice import tuned_encoder

        # torch counts the host's cores, not a container's quota or a pytest worker's share.
        with loading(self.spec), threads(core_share()):
            stock = load_stock(self.checkpoint, self.adapter, modality)
            encoder = tuned_encoder if self.spec.backend == "auto" else stock_encoder
            return encoder(stock, self.spec)


def _base_of(adapter: Checkpoint) -> Checkpoint:
    spec, settings = adapter.spec, adapter.settings("adapter_config.json")
    if not (name := settings.get("base_model_name_or_path")):
        raise ModelError(f"adapter_config.json of {spec.label} has no base_model_name_or_path")
    # A relative path is as the training script had it: try beside the adapter, then above it.
    around = [spec.path, *spec.path.parents] if spec.path else []
    folder = next((each for each in around if (each / name / "config.json").exists()), Path.cwd())
    base = ModelSpec.model_validate({"id": name}, context={"folder": folder})
    revision = None if base.path else settings.get("revision")
    return Checkpoint.find(spec.model_copy(update={"id": base.id, "revision": revision}))
