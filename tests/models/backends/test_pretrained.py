import math
import os
import pickle
import shutil
import sys

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from harness.embedding.embedder import Embedder
from harness.errors import ClipcheckError, ModelError
from harness.models import checkpoint
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from harness.models.stock import load_stock
from tests.models import tiny
from tests.models.reference import ITEMS, TOWERS, cosine, edit_json, embed, expected, features, load


@pytest.fixture
def clip(built, tmp_path):
    return shutil.copytree(built("clip"), tmp_path / "clip")


@pytest.mark.parametrize("backend", ["transformers", "auto"])
@pytest.mark.parametrize(("family", "modality"), TOWERS)
def test_vectors_are_those_of_transformers_in_any_batch(built, family, modality, backend):
    encoder, items = load(built(family), modality, backend=backend), ITEMS[modality]
    together = embed(encoder, items)
    np.testing.assert_allclose(together, expected(built(family), modality), atol=1e-4)
    alone = np.concatenate([embed(encoder, [item]) for item in items])
    np.testing.assert_allclose(alone, together, atol=1e-4)
    np.testing.assert_array_equal(embed(encoder, items), together)
    covered = (family, modality) != ("naflex", "image")
    assert encoder.facts.tuned == (backend == "auto" and covered)
    scale = None if family in ("vit", "dinov2") else pytest.approx(math.exp(3))
    assert encoder.facts.logit_scale == scale


@pytest.mark.parametrize(("family", "context"), [("clip", 77), ("siglip", 64), ("siglip2", 64)])
def test_a_long_text_is_cut_and_keeps_its_end_token(built, family, context):
    encoder = load(built(family), "text", backend="transformers")
    end = transformers.AutoTokenizer.from_pretrained(built(family)).eos_token_id
    fitting = context - len(encoder.inspect("a")["Token ids"].split()) + 1
    full, cut = (encoder.prepare("a" * length) for length in (fitting, fitting + 1))
    assert (encoder.truncated(full), encoder.truncated(cut)) == (False, True)
    assert len(cut.arrays["input_ids"]) == context
    assert cut.arrays["input_ids"][-1] == end


def test_it_shows_what_the_model_sees(built):
    assert load(built("clip"), "text").inspect("Hi")["Tokens"].startswith("<|startoftext|> h i</w>")
    for backend in ("auto", "transformers"):
        seen = load(built("clip"), "image", backend=backend).inspect(ITEMS["image"][0])
        assert seen == {"Pixels": "3 x 32 x 32", "Patch grid": "4 x 4 = 16 patches of 8 x 8 pixels"}
    wide = ITEMS["image"][0].resize((160, 40))
    assert load(built("naflex"), "image").inspect(wide)["Patch grid"].startswith("2 x 8")


def test_only_the_needed_tower_is_loaded(built):
    found = resolve(ModelSpec(id=str(built("siglip")))).checkpoint
    assert not hasattr(load_stock(found, None, "image").model, "text_model")
    assert not hasattr(load_stock(found, None, "text").model, "vision_model")


def test_an_image_only_model_says_so(built):
    model = resolve(ModelSpec(id=str(built("dinov2"))))
    assert not model.has_text
    with pytest.raises(ModelError, match="embeds only images"):
        Embedder("dino", model.spec).texts(["a"])


@pytest.mark.parametrize("kind", ["CLIPVisionModelWithProjection", "SiglipVisionModel"])
def test_an_image_tower_saved_alone_gives_the_same_vectors(built, tmp_path, kind):
    source = built("clip" if "CLIP" in kind else "siglip")
    options = {"projection_dim": 24} if "CLIP" in kind else {}
    getattr(transformers, kind).from_pretrained(source, **options).save_pretrained(tmp_path)
    transformers.AutoProcessor.from_pretrained(source).image_processor.save_pretrained(tmp_path)
    encoder = load(tmp_path, "image")
    assert encoder.facts.tuned
    assert cosine(embed(encoder, ITEMS["image"]), expected(source, "image")) > 0.99999


def test_identity_follows_weights_processor_precision_and_libraries(clip, monkeypatch):
    def identity(**options):
        return resolve(ModelSpec(id=str(clip), **options)).identity

    seen = [identity(), identity(precision="bf16"), identity(backend="transformers")]
    (clip / "optimizer.pt").write_text("not the model")
    assert identity(optional=True) == seen[0]
    before = (clip / "model.safetensors").stat()
    tiny.clip(clip, seed=1)
    os.utime(clip / "model.safetensors", ns=(before.st_atime_ns, before.st_mtime_ns))
    seen.append(identity())
    edit_json(clip / "processor_config.json", lambda c: c["image_processor"].update(resample=0))
    seen.append(identity())
    monkeypatch.setattr(checkpoint, "versions", lambda *_: {"torch": "99"})
    seen.append(identity())
    monkeypatch.setattr(checkpoint, "source_digest", lambda *_: "edited")
    assert len({*seen, identity()}) == 7


def test_a_model_is_picklable(built):
    model = pickle.loads(pickle.dumps(resolve(ModelSpec(id=str(built("vit"))))))
    assert embed(model.load("image"), ITEMS["image"]).shape == (5, 32)


def test_half_precision_weights_are_computed_in_fp32(clip):
    model = transformers.CLIPModel.from_pretrained(clip).bfloat16()
    model.save_pretrained(clip)
    vectors = embed(load(clip, "image"), ITEMS["image"])
    np.testing.assert_allclose(vectors, features(model.float(), clip, "image"), atol=1e-4)


@pytest.mark.parametrize("backend", ["auto", "sentence-transformers"])
def test_missing_weights_are_an_error(clip, backend):
    weights = {key: each.clone() for key, each in load_file(clip / "model.safetensors").items()}
    del weights["visual_projection.weight"]
    save_file(weights, clip / "model.safetensors")
    with pytest.raises(ModelError, match=r"would be random: visual_projection\.weight"):
        load(clip, "image", backend=backend)


@pytest.mark.parametrize(
    ("file", "modality", "message"),
    [
        ("config.json", "image", "has no config.json"),
        ("model.safetensors", "image", "has no model.safetensors"),
        ("processor_config.json", "image", "no preprocessor_config.json"),
        ("tokenizer.json", "text", "no tokenizer"),
    ],
)
def test_a_missing_file_is_named(clip, file, modality, message):
    (clip / file).unlink()
    with pytest.raises(ModelError, match=message):
        load(clip, modality)


def test_a_damaged_or_absent_checkpoint_is_a_clear_error(clip):
    (clip / "model.safetensors").write_bytes(b"version https://git-lfs")
    with pytest.raises(ModelError, match="cannot load the model clip"):
        load(clip, "image")
    with pytest.raises(ModelError, match="does not exist"):
        load(clip / "elsewhere", "image")


def test_an_end_token_that_never_occurs_is_an_error(tmp_path):
    with pytest.raises(ModelError, match="every text would get one vector"):
        load(tiny.clip(tmp_path, text={"eos_token_id": 5}), "text")


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_pickle_gives_its_tensors_and_runs_no_code(clip, built):
    weights = {key: each.clone() for key, each in load_file(clip / "model.safetensors").items()}
    (clip / "model.safetensors").unlink()
    torch.save(weights, clip / "pytorch_model.bin")
    vectors = embed(load(clip, "image"), ITEMS["image"])
    assert cosine(vectors, expected(built("clip"), "image")) > 0.99999
    torch.save(weights | {"more": Touch(clip / "ran")}, clip / "pytorch_model.bin")
    with pytest.raises(ModelError, match="save them as safetensors"):
        load(clip, "image")
    assert not (clip / "ran").exists()


def test_a_checkpoints_own_code_runs_only_when_trusted(clip, built, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "code")
    )
    monkeypatch.setattr(sys, "path", list(sys.path))
    (clip / "own.py").write_text(
        "from transformers import CLIPModel\n"
        "class Own(CLIPModel):\n"
        "    def get_image_features(self, **given):\n"
        "        return -super().get_image_features(**given).pooler_output\n"
    )
    edit_json(clip / "config.json", lambda c: c.update(auto_map={"AutoModel": "own.Own"}))
    with pytest.raises(ModelError, match="set 'trust_remote_code: true'"):
        load(clip, "image")
    assert not (tmp_path / "code").exists()
    monkeypatch.setattr(transformers.AutoModel, "register", lambda *_, **__: None)
    vectors = embed(load(clip, "image", trust_remote_code=True), ITEMS["image"])
    assert cosine(-vectors, expected(built("clip"), "image")) > 0.99999


@pytest.fixture
def adapted(clip, tmp_path):
    import peft

    config = peft.LoraConfig(target_modules=["q_proj", "fc1"], init_lora_weights=False)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = peft.get_peft_model(transformers.CLIPModel.from_pretrained(clip), config)
    model.save_pretrained(tmp_path / "adapter")
    return model, tmp_path / "adapter"


@pytest.mark.parametrize("modality", ["image", "text"])
def test_a_lora_adapter_is_honoured(clip, adapted, modality):
    model, folder = adapted
    edit_json(folder / "adapter_config.json", lambda c: c.update(base_model_name_or_path="clip"))
    encoder = load(folder, modality)
    vectors = embed(encoder, ITEMS[modality])
    assert encoder.facts.tuned
    assert cosine(vectors, features(model, clip, modality)) > 0.99999
    assert cosine(vectors, expected(clip, modality)) < 0.99
    before = resolve(ModelSpec(id=str(folder))).identity
    tiny.clip(clip, seed=1)
    assert resolve(ModelSpec(id=str(folder))).identity != before


def test_an_adapter_that_cannot_be_applied_is_refused(adapted, monkeypatch):
    _, folder = adapted
    weights = load_file(folder / "adapter_model.safetensors")
    renamed = {key.replace("vision_", "seeing_"): each.clone() for key, each in weights.items()}
    save_file(renamed, folder / "adapter_model.safetensors")
    with pytest.raises(ModelError, match="does not fit its base model"):
        load(folder, "image")
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(ClipcheckError, match=r"pip install 'clipcheck\[lora\]'"):
        load(folder, "image")


def test_a_masked_autoencoder_sees_the_whole_image(tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.ViTMAEConfig(**sizes, image_size=32, patch_size=4, initializer_range=1.0)
    transformers.ViTMAEModel(config).save_pretrained(tmp_path)
    transformers.ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained(tmp_path)
    encoder = resolve(ModelSpec(id=str(tmp_path))).load("image")
    first, second = (encoder.forward([encoder.prepare(tiny.photos(1)[0])]) for _ in range(2))
    np.testing.assert_allclose(first, second, atol=1e-4)
