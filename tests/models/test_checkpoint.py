import json

import pytest

from harness.models.checkpoint import Checkpoint
from harness.models.spec import ModelSpec


def identity(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return Checkpoint.find(ModelSpec(id=str(folder))).identity()


@pytest.mark.parametrize(
    "weights",
    [
        "model.safetensors",
        "model-00001-of-00002.safetensors",
        "model.safetensors-00001-of-00001.safetensors",
        "2_Router/query_0_Dense/model.safetensors",
    ],
)
def test_new_weights_are_a_new_identity(tmp_path, weights):
    before = identity(tmp_path, {"modules.json": "[]", weights: "old"})
    assert identity(tmp_path, {"optimizer.pt": "unused"}) == before
    assert identity(tmp_path, {weights: "new"}) != before


@pytest.mark.parametrize(
    ("config", "cached"),
    [
        ({"auto_map": {"AutoModel": "modeling.Model"}}, True),
        ({"auto_map": {"AutoModel": "owner/code--modeling.Model"}}, False),
        ({"transformers_weights": "ema.safetensors"}, False),
    ],
)
def test_code_or_weights_outside_the_key_are_never_cached(tmp_path, config, cached):
    assert bool(identity(tmp_path, {"config.json": json.dumps(config)})) == cached
