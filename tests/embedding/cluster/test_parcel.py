import shutil

import pytest

from harness.embedding.cluster import parcel
from harness.embedding.cluster.parcel import Parcel
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from tests.embedding.toy import Toy


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize("factory", ["model.py:Model", "model:Model"])
def test_a_factory_travels_with_the_code_it_imports_and_nothing_else(factory, tmp_path):
    sent = {
        "model.py": "from nets.tower import Model",
        "nets/tower.py": (
            "class Model:\n    fingerprint = '1'\n    def embed_images(self, images):\n"
            "        import late\n        return late.ROWS\n"
        ),
        "late.py": "ROWS = [[1, 2]]",
    }
    write(tmp_path, sent | {"unrelated.py": "", ".env": "private"})
    spec = ModelSpec.model_validate(factory, context={"folder": tmp_path})
    model = resolve(spec)
    packed = Parcel.pack(spec, model, put=bytes)
    shutil.rmtree(tmp_path)
    assert set(packed.pieces) == set(sent)
    there = packed.unpack(get=bytes)
    assert there.identity == model.identity
    assert there.load("image").forward([None]).tolist() == [[1, 2]]


def test_a_checkpoint_folder_travels_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(parcel, "_PIECE_BYTES", 3)
    monkeypatch.setattr(parcel, "resolve", lambda spec: spec.path)
    files = {"model.safetensors": "the weights", "pooling/config.json": "{}", "empty": ""}
    write(tmp_path, files | {".git/config": "private"})
    packed = Parcel.pack(ModelSpec(id=str(tmp_path)), Toy(), put=bytes)
    shutil.rmtree(tmp_path)
    there = packed.unpack(get=bytes)
    assert {name: (there / name).read_text() for name in files} == files
    assert not (there / ".git").exists()


def test_a_hub_model_is_pinned_to_the_drivers_commit():
    packed = Parcel.pack(ModelSpec(id="owner/name", revision="main"), Toy(), put=bytes)
    assert (packed.spec.revision, packed.pieces) == ("r1", {})


def test_only_the_files_that_a_checkpoint_reads_are_sent(tmp_path):
    files = {"config.json": '{"model_type": "clip"}', "model.safetensors": "the weights"}
    write(tmp_path / "best", files | {"optimizer.pt": "", "checkpoint-1/model.safetensors": ""})
    spec = ModelSpec(id=str(tmp_path / "best"))
    model = resolve(spec)
    packed = Parcel.pack(spec, model, put=bytes)
    shutil.rmtree(tmp_path)
    assert set(packed.pieces) == {f"best/{name}" for name in files}
    assert packed.unpack(get=bytes).identity == model.identity
