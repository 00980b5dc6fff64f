"""The back ends: each is a callable from a `ModelSpec` to a `Model`."""

import pkgutil
from importlib import metadata
from typing import TYPE_CHECKING

from harness.errors import DownloadError, Unavailable
from harness.models.encoder import Model

if TYPE_CHECKING:
    from harness.models.spec import ModelSpec

ENTRY_POINTS = "clipcheck.backends"
BUILT_IN = {
    "auto": "harness.models.backends.pretrained:resolve",
    "transformers": "harness.models.backends.pretrained:resolve",
    "sentence-transformers": "harness.models.backends.sentence:SentenceModel",
    "open_clip": "harness.models.backends.openclip:OpenClipModel",
    "onnx": "harness.models.backends.exported:OnnxModel",
    "python": "harness.models.backends.factory:FactoryModel",
}


def backend_names() -> list[str]:
    return [*BUILT_IN, *sorted(metadata.entry_points(group=ENTRY_POINTS).names)]


def resolve(spec: "ModelSpec") -> Model:
    """Find the model's files, downloading them if need be. A `python` factory is called."""
    if spec.backend in BUILT_IN:
        backend = pkgutil.resolve_name(BUILT_IN[spec.backend])
    else:
        backend = metadata.entry_points(group=ENTRY_POINTS)[spec.backend].load()
    try:
        model: Model = backend(spec)
    except DownloadError as error:
        if spec.optional:
            raise Unavailable(str(error)) from error
        raise
    return model
