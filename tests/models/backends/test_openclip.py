"""open_clip needs torchvision, so most of these run only with `make test-open-clip`."""

import json
import sys

import pytest
import torch

from harness.errors import ClipcheckError, ModelError
from harness.models.backends.openclip import _preprocessing
from tests.models.reference import ITEMS, TEXTS, cosine, embed, load

CONFIG = {
    "embed_dim": 16,
    "vision_cfg": {"image_size": 32, "patch_size": 8, "layers": 2, "width": 64},
    "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 32, "heads": 4, "layers": 2},
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": CONFIG}))
    return tmp_path


@pytest.fixture
def vectors(folder):
    """Saves a model in the folder, and gives open_clip's own vectors."""
    open_clip = pytest.importorskip("open_clip")
    (folder / "tiny.json").write_text(json.dumps(CONFIG))
    open_clip.add_model_config(folder / "tiny.json")
    torch.manual_seed(0)
    model, _, transform = open_clip.create_model_and_transforms("tiny")
    torch.save(model.state_dict(), folder / "open_clip_pytorch_model.bin")
    torch.save({"epoch": 3, "state_dict": model.state_dict()}, folder / "epoch_3.pt")
    with torch.no_grad():
        return {
            "image": model.eval().encode_image(torch.stack([*map(transform, ITEMS["image"])])),
            "text": model.encode_text(open_clip.get_tokenizer("tiny")(TEXTS)),
        }


@pytest.mark.parametrize("modality", ["image", "text"])
def test_a_folder_and_a_training_checkpoint_give_open_clips_vectors(folder, vectors, modality):
    for encoder in (
        load(folder, modality, backend="open_clip"),
        load(folder / "epoch_3.pt", modality, backend="open_clip", architecture="tiny"),
    ):
        assert cosine(embed(encoder, ITEMS[modality]), vectors[modality]) > 0.99999
        assert encoder.facts.logit_scale == pytest.approx(1 / 0.07)
        assert encoder.inspect(ITEMS[modality][0])


def test_a_file_of_weights_is_prepared_as_its_architecture_was_published():
    options = _preprocessing(pytest.importorskip("open_clip"), "ViT-B-16-SigLIP")
    assert (options["image_mean"], options["image_resize_mode"]) == ((0.5, 0.5, 0.5), "squash")


def test_only_a_text_past_the_context_counts_as_cut(folder, vectors):
    encoder = load(folder, "text", backend="open_clip")
    cut = [encoder.truncated(encoder.prepare("word " * count)) for count in (1, 75, 76)]
    assert cut == [False, False, True]


def test_openais_weights_are_refused_without_quick_gelu(folder, vectors):
    weights = (folder / "epoch_3.pt").rename(folder / "tiny_openai.pt")
    with pytest.raises(ModelError, match="QuickGELU"):
        load(weights, "image", backend="open_clip", architecture="tiny")


def test_what_is_missing_is_named(folder, monkeypatch):
    with pytest.raises(ModelError, match=r"no open_clip_model\.safetensors"):
        load(folder, "image", backend="open_clip")
    with pytest.raises(ModelError, match="use 'backend: open_clip'"):
        load(folder, "image")
    (folder / "open_clip_model.safetensors").touch()
    monkeypatch.setitem(sys.modules, "open_clip", None)
    with pytest.raises(ClipcheckError, match=r"pip install 'clipcheck\[open-clip\]'"):
        load(folder, "image", backend="open_clip")
