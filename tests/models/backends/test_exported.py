import math
import shutil
import sys

import numpy as np
import onnx
import pytest
import torch
import transformers

from harness.errors import ClipcheckError, ModelError
from harness.models.export import export_onnx
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from tests.models import tiny
from tests.models.reference import ITEMS, cosine, embed, expected, load


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    shallow = {"num_hidden_layers": 1}
    return tiny.clip(tmp_path_factory.mktemp("source"), text=shallow, vision=shallow)


@pytest.fixture(scope="module")
def exported(source, tmp_path_factory):
    return export_onnx(str(source), tmp_path_factory.mktemp("exported"), int8=True)


@pytest.mark.parametrize("modality", ["image", "text"])
def test_an_export_matches_its_source(source, exported, modality):
    encoder = load(exported, modality, backend="onnx")
    encoder.plan(1)
    assert cosine(embed(encoder, ITEMS[modality]), expected(source, modality)) > 0.99999
    assert encoder.facts.logit_scale == pytest.approx(math.exp(3))
    assert not encoder.facts.notes


@pytest.mark.parametrize("modality", ["image", "text"])
def test_a_quantised_export_does_not_depend_on_its_batch(source, exported, modality):
    encoder, items = load(exported, modality, backend="onnx", variant="int8"), ITEMS[modality]
    vectors = embed(encoder, items)
    np.testing.assert_array_equal(vectors[2:3], embed(encoder, items[2:3]))
    assert 0.99 < cosine(vectors, expected(source, modality)) < 0.99999
    assert "one item at a time" in encoder.facts.notes[0]


def test_a_broken_export_differs_and_misses_the_cache(source, exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "broken")
    before = resolve(ModelSpec(id=str(folder), backend="onnx")).identity
    graph = onnx.load(folder / "vision_model.onnx")
    next(node for node in graph.graph.node if node.op_type == "Sigmoid").op_type = "Tanh"
    onnx.save(graph, folder / "vision_model.onnx")
    model = resolve(ModelSpec(id=str(folder), backend="onnx"))
    assert model.identity != before
    assert cosine(embed(model.load("image"), ITEMS["image"]), expected(source, "image")) < 0.999


def test_an_export_holds_no_path_and_overwrites_nothing(source, exported):
    assert all(sys.prefix.encode() not in file.read_bytes() for file in exported.iterdir())
    with pytest.raises(ModelError, match="not an empty folder"):
        export_onnx(str(source), exported)


class BothTowers(torch.nn.Module):
    def __init__(self, folder):
        super().__init__()
        self.model = transformers.CLIPModel.from_pretrained(folder)

    def forward(self, input_ids, pixel_values):
        output = self.model(input_ids, pixel_values)
        return output.logits_per_image, output.text_embeds, output.image_embeds


@pytest.mark.filterwarnings("ignore")
def test_one_graph_of_fixed_shapes_serves_both_towers(source, tmp_path):
    folder = shutil.copytree(source, tmp_path / "both")
    (folder / "onnx").mkdir()
    torch.onnx.export(
        BothTowers(source).eval(),
        (torch.ones(1, 77, dtype=torch.int32), torch.ones(1, 3, 32, 32)),
        folder / "onnx/model.onnx",
        output_names=["logits_per_image", "text_embeds", "image_embeds"],
    )
    for modality, items in ITEMS.items():
        vectors = embed(load(folder, modality, backend="onnx"), items)
        assert cosine(vectors, expected(source, modality)) > 0.99999


def test_what_is_missing_is_named(source, exported, monkeypatch):
    with pytest.raises(ModelError, match=r"no vision_model\.onnx"):
        load(source, "image", backend="onnx")
    with pytest.raises(ModelError, match="needs 'backend: onnx'"):
        load(exported, "image")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ClipcheckError, match=r"pip install 'clipcheck\[onnx\]'"):
        load(exported, "image", backend="onnx")
