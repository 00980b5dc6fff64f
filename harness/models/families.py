"""What a checkpoint's `config.json` says of its family."""

from collections.abc import Mapping
from typing import Any

SIGLIP = ("siglip", "siglip2")
"""These pool the last position, so a text is padded on the right to the full context, unmasked."""


def has_text_tower(config: Mapping[str, Any]) -> bool:
    classifier = any("ImageClassification" in name for name in config.get("architectures") or [])
    return not classifier and (
        config.get("model_type") in ("clip", *SIGLIP)
        or any(key in config for key in ("text_config", "text_config_dict"))
    )
