import re
import signal
import threading
import time
import weakref

import pytest
from numpy.testing import assert_allclose

from harness.data.given import samples_of
from harness.embedding import pipeline
from harness.errors import DataError, ModelError
from harness.models.encoder import Plan
from tests.embedding.toy import Toy, expected, photos, picture, png, raw_vector

both_ways = pytest.mark.parametrize("plan", [Plan(4), Plan(4, streams=2, decoders=4)])


@both_ways
def test_every_unreadable_image_is_named_at_once(plan):
    contents = [*range(40)]
    contents[2] = contents[30] = png(2)[:45]
    contents[39] = b"not an image"
    with pytest.raises(DataError, match="3 images of 'photos' cannot be read") as error:
        Toy(planned=plan).embedder().images(photos(contents))
    assert re.findall(r"^  (\S+):", str(error.value), re.MULTILINE) == ["2.png", "30.png", "39.png"]


@pytest.mark.parametrize(
    "harm", [lambda file: file.write_bytes(png(2)), lambda file: file.unlink()]
)
def test_a_file_that_changes_during_the_run_does_not_poison_the_cache(harm, tmp_path):
    file = tmp_path / "photo.png"
    file.write_bytes(png(1))
    samples = samples_of([file])
    harm(file)
    with pytest.raises(DataError, match=r"photo\.png"):
        Toy().embedder().images(samples)
    assert_allclose(Toy().embedder().images(photos([1])), expected([picture(1)]), atol=1e-7)


def test_decoding_overlaps_the_forward_pass():
    in_forward, decoded_meanwhile = threading.Event(), threading.Event()

    class Waiting(Toy):
        def prepare(self, item):
            if item == picture(1) and in_forward.wait(10):
                decoded_meanwhile.set()
            return item

        def forward(self, prepared):
            in_forward.set()
            assert decoded_meanwhile.wait(10)
            return super().forward(prepared)

    assert len(Waiting(planned=Plan(1)).embedder().images(photos([0, 1]))) == 2


def test_streams_run_at_once():
    together = threading.Barrier(2, timeout=10)

    class Meeting(Toy):
        def forward(self, prepared):
            together.wait()
            return super().forward(prepared)

    assert len(Meeting(planned=Plan(4, streams=2)).embedder().images(photos([0, 1]))) == 2


@both_ways
def test_images_kept_at_full_size_are_bounded(plan, monkeypatch):
    monkeypatch.setattr(pipeline, "BATCH_PIXELS", 100)
    monkeypatch.setattr(pipeline, "_PIXELS_PER_DECODER", 1)
    alive, counts = weakref.WeakValueDictionary(), []

    class Keeping(Toy):
        def prepare(self, item):
            alive[id(item)] = item
            counts.append(len(alive))
            return item

        def forward(self, prepared):
            time.sleep(0.002)
            return [raw_vector(image) for image in prepared]

    size = (30, 30)
    vectors = Keeping(planned=plan).embedder().images(photos(png(n, size) for n in range(24)))
    assert_allclose(vectors, expected(picture(n, size) for n in range(24)), atol=1e-7)
    assert max(counts) <= 2


@both_ways
def test_a_model_that_raises_is_named_with_its_samples_and_left_idle(plan):
    toy = Toy(planned=plan)
    toy.forward = lambda prepared: 1 / 0
    with pytest.raises(ModelError, match=r"failed on \d\.png.*ZeroDivisionError"):
        toy.embedder().images(photos(range(50)))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("clipcheck")]


@both_ways
def test_ctrl_c_stops_at_once_and_keeps_the_finished_batches(plan):
    pressed, released = threading.Lock(), threading.Event()

    class Interrupted(Toy):
        def forward(self, prepared):
            if len(self.batches) >= 3:
                if pressed.acquire(blocking=False):
                    time.sleep(0.1)
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                released.wait(10)
            return super().forward(prepared)

    first, second = Interrupted(planned=plan), Toy()
    with pytest.raises(KeyboardInterrupt):
        first.embedder().images(photos(range(100)))
    finished = len(first.seen)
    released.set()
    for thread in threading.enumerate():
        if thread.name.startswith("clipcheck"):
            thread.join()
    second.embedder().images(photos(range(100)))
    assert 12 <= finished <= 16
    assert len(second.seen) == 100 - finished
