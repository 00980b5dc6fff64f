import sys

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.base.modules import Dense

from harness.errors import ClipcheckError, ModelError
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from tests.models.reference import ITEMS, TEXTS, TOWERS, cosine, embed, expected, load

BACKEND = "sentence-transformers"


@pytest.mark.parametrize(("family", "modality"), TOWERS)
def test_vectors_are_those_of_transformers(built, family, modality):
    encoder = load(built(family), modality, backend=BACKEND)
    assert cosine(embed(encoder, ITEMS[modality]), expected(built(family), modality)) > 0.99999


def test_siglips_padding_is_mended_and_noted(built):
    encoder = load(built("siglip"), "text", backend=BACKEND)
    assert cosine(embed(encoder, TEXTS[:1]), expected(built("siglip"), "text")[:1]) > 0.99999
    assert "padded to 64 tokens" in encoder.facts.notes[0]
    assert [encoder.truncated(encoder.prepare(text)) for text in TEXTS] == [False] * 3 + [True]


def test_as_shipped_is_the_librarys_own_and_uncached(built):
    folder = str(built("siglip"))
    model = resolve(ModelSpec(id=folder, backend=BACKEND, as_shipped=True))
    vectors = embed(model.load("text"), TEXTS[:2])
    np.testing.assert_allclose(vectors, SentenceTransformer(folder).encode(TEXTS[:2]), atol=1e-5)
    assert cosine(vectors, expected(built("siglip"), "text")[:2]) < 0.99
    assert model.identity is None


def test_a_caption_that_names_an_image_stays_text(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ITEMS["image"][0].save("cat.jpg")
    ours, stock = (load(built("clip"), "text", backend=each) for each in (BACKEND, "transformers"))
    assert cosine(embed(ours, ["cat.jpg"]), embed(stock, ["cat.jpg"])) > 0.99999


def test_auto_honours_a_head_and_stock_refuses_it(built, tmp_path):
    model = SentenceTransformer(str(built("clip")))
    model.append(Dense(24, 6, init_weight=torch.eye(6, 24), init_bias=torch.zeros(6)))
    model.save(str(tmp_path), create_model_card=False)
    encoder = load(tmp_path, "image")
    headed = np.tanh(expected(built("clip"), "image")[:, :6])
    assert cosine(embed(encoder, ITEMS["image"]), headed) > 0.99999
    assert "modules.json" in encoder.facts.notes[0]
    with pytest.raises(ModelError, match="would leave out"):
        load(tmp_path, "image", backend="transformers")
    before = resolve(ModelSpec(id=str(tmp_path))).identity
    model[1].linear.bias.data += 1
    model[1].save(str(tmp_path / "1_Dense"))
    assert resolve(ModelSpec(id=str(tmp_path))).identity != before


@pytest.mark.parametrize("modality", ["image", "text"])
def test_the_librarys_old_clip_layout_loads(built, tmp_path, modality):
    (tmp_path / "0_CLIPModel").symlink_to(built("clip"))
    (tmp_path / "modules.json").write_text(
        '[{"idx": 0, "name": "0", "path": "0_CLIPModel",'
        ' "type": "sentence_transformers.models.CLIPModel"}]'
    )
    vectors = embed(load(tmp_path, modality), ITEMS[modality])
    assert cosine(vectors, expected(built("clip"), modality)) > 0.99999


def test_the_missing_extra_is_named(built, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ClipcheckError, match=r"pip install 'clipcheck\[sentence-transformers\]'"):
        load(built("clip"), "text", backend=BACKEND)
