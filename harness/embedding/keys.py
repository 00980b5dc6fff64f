"""The names under which vectors and facts are cached. Whatever can change one is in its name."""

import os
from dataclasses import asdict
from pathlib import Path

from harness.data.perturb import Perturbation
from harness.models.encoder import Facts, Modality
from harness.models.spec import ModelSpec
from harness.storage.hashing import digest_of, source_digest, versions
from harness.storage.machine import hardware

ENCODING_SOURCE = ("embedding/pipeline.py", "embedding/unit.py", "embedding/request.py")
DECODING_SOURCE = ("data/images.py",)
PERTURBING_SOURCE = ("data/perturb.py",)
# These hide or show devices and instruction sets.
_HARDWARE_VARIABLES = (
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "ATEN_CPU_CAPABILITY",
    "ONEDNN_MAX_CPU_ISA",
)


def vector_section(
    identity: str | None, modality: Modality, facts: Facts, perturbation: Perturbation | None
) -> str:
    parts: list[object] = [identity, modality, facts.path, facts.device, facts.precision]
    parts.append(source_digest(*ENCODING_SOURCE))
    if modality == "image":
        parts += [versions("pillow", "pillow-heif"), source_digest(*DECODING_SOURCE)]
    if perturbation:
        parts += [asdict(perturbation), versions("numpy"), source_digest(*PERTURBING_SOURCE)]
    return digest_of(*parts)


def facts_key(identity: str, modality: Modality, spec: ModelSpec) -> str:
    """Facts hold for one model, asked for in one way, on one kind of machine."""
    asked = [spec.backend, spec.device, spec.precision]
    return digest_of(identity, modality, asked, hardware().model_dump(), accelerators())


def accelerators() -> list[object]:
    """The signs of a GPU that can be had without torch. A Mac's goes with its processor."""
    devices = [path for name in ("nvidia[0-9]*", "kfd", "dxg") for path in Path("/dev").glob(name)]
    cards = [
        card.read_text().partition("\n")[0]  # the line that names its model
        for card in Path("/proc/driver/nvidia/gpus").glob("*/information")
    ]
    windows_driver = Path(os.environ.get("SYSTEMROOT", "/"), "System32", "nvcuda.dll").exists()
    variables = [os.environ.get(name) for name in _HARDWARE_VARIABLES]
    return [len(devices), sorted(cards), windows_driver, variables]
