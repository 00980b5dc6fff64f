"""The `sentence-transformers` back end."""

from pathlib import PurePosixPath

from harness.errors import ModelError, import_extra
from harness.models.checkpoint import Checkpoint, loading
from harness.models.encoder import Encoder, Modality
from harness.models.families import has_text_tower
from harness.models.spec import ModelSpec


class SentenceModel:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.checkpoint = checkpoint = Checkpoint.find(spec)
        if any(name.endswith("adapter_config.json") for name in checkpoint.files):
            raise ModelError(
                f"{spec.label} is an adapter, whose fit sentence-transformers does not check; "
                "merge it with peft's merge_and_unload(), and save the result"
            )
        modules = checkpoint.settings("modules.json") if "modules.json" in checkpoint.files else []
        with loading(spec):
            first = PurePosixPath(modules[0]["path"] if modules else "", "config.json")
        routed = bool(modules) and str(first) not in checkpoint.files
        self.has_text = routed or has_text_tower(checkpoint.settings(str(first)))
        self.revision = checkpoint.revision
        # As shipped, a text's vector may depend on its batch, which a cache cannot allow.
        self.identity = None if spec.as_shipped else checkpoint.identity("sentence-transformers")

    def load(self, modality: Modality) -> Encoder:
        import_extra("sentence_transformers", "sentence-transformers")
        from harness.models.sentence_encoder import sentence_encoder

        with loading(self.spec):
            return sentence_encoder(self.checkpoint, modality)
