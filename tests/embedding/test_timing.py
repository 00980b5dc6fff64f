import pytest

from harness.embedding.embedder import Embedder
from harness.embedding.timing import Stopwatch
from harness.errors import DataError
from harness.models.spec import ModelSpec
from harness.storage.machine import cores
from tests.embedding.toy import Toy, photos


def test_every_round_embeds_every_item_on_all_cores(monkeypatch):
    monkeypatch.setenv("PYTEST_XDIST_WORKER_COUNT", "2")
    toy, samples = Toy(), photos([*range(6), 0])
    embedder = toy.embedder()
    embedder.images(samples)
    toy.batches.clear()
    watch = Stopwatch(embedder, samples, 3)
    monkeypatch.setattr("harness.embedding.timing.SHORTEST_ROUND", 1e-9)
    for step in (watch.warm_up, watch.round, watch.round):
        step()
    assert [len(batch) for batch in toy.batches] == [3, *[3, 3, 1] * 3]
    assert (len(watch.speeds), len(watch.latencies)) == (2, 6)
    assert min(*watch.speeds, *watch.latencies) > 0
    assert toy.cores[-1] == cores()
    assert toy.loads == ["image"]


def test_the_stages_of_each_modality():
    embedder = Toy().embedder()
    images, texts = Stopwatch(embedder, photos([1, 2])), Stopwatch(embedder, ["a", "b"])
    assert list(images.stages()) == ["decode", "preprocess", "forward"]
    assert list(texts.stages()) == ["preprocess", "forward"]
    assert texts.batch_size == 4


def test_an_unreadable_image_is_not_timed():
    with pytest.raises(DataError, match=r"1\.png"):
        Stopwatch(Toy().embedder(), photos([1, b"no image"])).round()


def test_peak_memory_is_that_of_a_fresh_process(tmp_path):
    (tmp_path / "model.py").write_text(
        "class Model:\n"
        "    def embed_images(self, images):\n"
        "        print('chatter', len(b'x' * 200_000_000))\n"
        "        return [[1.0]] * len(images)\n"
    )
    ballast = b"x" * 600_000_000
    embedder = Embedder("m", ModelSpec(factory=f"{tmp_path / 'model.py'}:Model"))
    assert 200 < Stopwatch(embedder, photos([1])).peak_memory_mb() < len(ballast) / 1e6
