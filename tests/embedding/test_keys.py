"""Whatever can change a vector is a cache miss."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import harness
from harness.data.given import samples_of
from harness.data.perturb import Perturbation
from harness.embedding import keys
from harness.embedding.tower import PathChanged
from tests.embedding.toy import Toy, expected, photos, picture, png

BLUR = Perturbation("blur", 1, 0)


def changed(**facts):
    return Toy(facts=Toy().facts.model_copy(update=facts), salt="new")


def misses(toy, perturbation=None, spec="toy"):
    toy.embedder(spec).images(photos([1]), perturbation)
    return bool(toy.seen)


def test_new_weights():
    assert misses(Toy())
    assert not misses(Toy())
    assert misses(Toy(identity="new weights"))


def test_a_new_image_at_the_same_path(tmp_path):
    file = tmp_path / "photo.png"
    for number in (1, 2):
        file.write_bytes(png(number))
        vectors = Toy().embedder().images(samples_of([file]))
        assert_allclose(vectors, expected([picture(number)]), atol=1e-7)


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ({"precision": "bf16"}, {"precision": "bf16"}),
        ({"device": "cuda"}, {"device": "cuda"}),
        ({"backend": "transformers"}, {"path": "stock"}),
    ],
)
def test_another_precision_device_or_path(asked, found):
    misses(Toy())
    assert misses(changed(**found), spec={"id": "toy"} | asked)


@pytest.mark.parametrize("library", ["pillow", "pillow-heif", "numpy"])
def test_a_library_upgrade(library, monkeypatch):
    misses(Toy(), BLUR)
    real = keys.versions
    monkeypatch.setattr(
        keys,
        "versions",
        lambda *names: real(*names) | {library: "99"} if library in names else real(*names),
    )
    assert misses(Toy(), BLUR)


@pytest.mark.parametrize(
    "file", ["data/images.py", "data/perturb.py", "embedding/pipeline.py", "embedding/unit.py"]
)
def test_an_edit_to_our_own_source(file, monkeypatch):
    misses(Toy(), BLUR)
    real = keys.source_digest
    monkeypatch.setattr(keys, "source_digest", lambda *parts: real(*parts) + "x" * (file in parts))
    assert misses(Toy(), BLUR)


def test_the_key_covers_every_file_that_decoding_imports():
    covered = {*keys.DECODING_SOURCE, *keys.PERTURBING_SOURCE}
    for file in covered:
        source = (Path(harness.__file__).parent / file).read_text()
        imported = re.findall(r"from harness\.data\.(\w+) import", source)
        assert {f"data/{name}.py" for name in imported} <= covered


@pytest.mark.parametrize("other", [("noise", 1, 0), ("blur", 2, 0), ("blur", 1, 1)])
def test_another_perturbation(other):
    misses(Toy(), BLUR)
    assert misses(Toy(), Perturbation(*other))


def test_a_gpu_that_appears(monkeypatch):
    misses(Toy())
    monkeypatch.setattr(keys, "accelerators", lambda: ["a GPU"])
    assert misses(changed(device="cuda"))


def test_a_gpu_that_is_hidden(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    misses(changed(device="cuda"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert misses(Toy())


@pytest.mark.parametrize(("path", "missed"), [("one", False), ("two", True)])
def test_a_cache_restored_on_another_processor_asks_the_model(path, missed, monkeypatch):
    misses(Toy())
    other = keys.hardware().model_copy(update={"instruction_sets": ["other"]})
    monkeypatch.setattr(keys, "hardware", lambda: other)
    toy = changed(path=path)
    assert misses(toy) == missed
    assert toy.loads == ["image"]


def test_vectors_of_two_paths_are_never_mixed_in_a_request():
    Toy().embedder().texts(["a"])
    embedder = changed(path="two").embedder()
    assert_allclose(embedder.texts(["a", "b"]), expected(["a", "b"], "new"), atol=1e-7)
    assert embedder.record().path == "two"


def test_vectors_of_two_paths_are_never_mixed_across_requests():
    Toy().embedder().texts(["a"])
    embedder = changed(path="two").embedder()
    embedder.texts(["a"])
    with pytest.raises(PathChanged, match=r"now runs as two .* from one"):
        embedder.texts(["b"])
    assert_allclose(embedder.texts(["a"]), expected(["a"], "new"), atol=1e-7)


def test_embedding_imports_no_heavy_library():
    check = (
        "import sys, harness.embedding.timing\n"
        "assert not {'torch', 'transformers', 'ray', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
