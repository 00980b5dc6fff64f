"""Several processes on one cache, and processes that die."""

import os
import random
import signal
import time
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from harness.embedding import engine
from harness.embedding.embedder import Embedder
from harness.models.backends.factory import BATCH_SIZE
from harness.storage.database import FILE_NAME, CacheWarning, close_shared
from harness.storage.upkeep import prune
from tests.embedding.processes import logged, logging_spec, start
from tests.embedding.toy import Toy, expected, photos, picture

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX locks"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_two_processes_both_work_and_embed_no_sample_twice(tmp_path):
    log = tmp_path / "log"
    spec = logging_spec(log, seconds=0.03)
    wanted = [range(400), range(450, 50, -1)]
    datasets = [photos(numbers) for numbers in wanted]
    children = [start(spec, data, tmp_path / f"{n}.npy") for n, data in enumerate(datasets)]
    for n, child in enumerate(children):
        child.join(60)
        assert_allclose(
            np.load(tmp_path / f"{n}.npy"), expected(map(picture, wanted[n])), atol=1e-7
        )
    assert len(logged(log)) == 451
    assert min(Counter(process for process, _ in logged(log)).values()) > 51


def test_twenty_kills_lose_no_finished_batch_and_change_no_result(tmp_path):
    log, moments = tmp_path / "log", random.Random(8)
    spec, numbers = logging_spec(log, seconds=0.004), range(2500)
    samples = photos(numbers)
    for _ in range(20):
        before = len(logged(log))
        child = start(spec, samples, tmp_path / "result.npy")
        if moments.random() < 0.8:  # the others die while they start
            wait_until(lambda before=before: len(logged(log)) > before)
        time.sleep(moments.uniform(0, 0.012))
        child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL
    vectors = Embedder("last", spec).images(samples)
    assert_allclose(vectors, expected(map(picture, numbers)), atol=1e-7)

    # Only the batch that a process was finishing as it died may be embedded again.
    by_process = {}
    for process, item in logged(log):
        by_process.setdefault(process, []).append(item)
    kept = set()
    for items in by_process.values():
        assert kept.isdisjoint(items)
        kept.update(items[:-BATCH_SIZE])
    assert len(by_process) > 15


@pytest.mark.parametrize("blow", ["SIGKILL", "SIGSTOP"])
def test_the_claims_of_a_dead_or_suspended_process_are_taken_over(blow, tmp_path, monkeypatch):
    if blow == "SIGSTOP":
        monkeypatch.setattr(engine, "PATIENCE_SECONDS", 0.2)
    log, samples = tmp_path / "log", photos(range(3 * BATCH_SIZE))
    spec = logging_spec(log, seconds=0.15)
    child = start(spec, samples, tmp_path / "result.npy")
    try:
        wait_until(lambda: logged(log))
        time.sleep(0.05)
        os.kill(child.pid, getattr(signal, blow))
        vectors = Embedder("other", spec).images(samples)
    finally:
        child.kill()
    assert_allclose(vectors, expected(map(picture, range(3 * BATCH_SIZE))), atol=1e-7)


def test_pruning_during_a_run_changes_nothing(tmp_path):
    child = start(logging_spec(tmp_path / "log", seconds=0.01), photos(range(300)), tmp_path / "r")
    while child.is_alive():
        prune(0)
        time.sleep(0.01)
    assert_allclose(np.load(tmp_path / "r.npy"), expected(map(picture, range(300))), atol=1e-7)


def test_a_cache_that_cannot_be_written_still_embeds_each_text_once(monkeypatch, tmp_path):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("CLIPCHECK_CACHE", str(tmp_path / "a file" / "cache"))
    toy = Toy()
    embedder = toy.embedder()
    with pytest.warns(CacheWarning):
        embedder.texts(["a", "b"])
    assert_allclose(embedder.texts(["c", "a"]), expected("ca"), atol=1e-7)
    assert toy.seen == ["a", "b", "c"]


def test_a_flipped_bit_in_a_cached_vector_costs_only_that_vector(cache):
    vector = Toy().embedder().texts(["a", "b"])[1].tobytes()
    close_shared()
    content = bytearray((cache / FILE_NAME).read_bytes())
    content[content.index(vector) + 5] ^= 1
    (cache / FILE_NAME).write_bytes(content)
    toy = Toy()
    assert_allclose(toy.embedder().texts(["a", "b"]), expected("ab"), atol=1e-7)
    assert toy.seen == ["b"]
