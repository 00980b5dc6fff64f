import multiprocessing
import os
import time

import pytest

from harness.errors import ClipcheckError
from harness.storage.claims import hold_downloads
from harness.storage.database import CacheWarning, close_shared
from harness.storage.downloads import kept
from harness.storage.hashing import digest_of
from harness.storage.store import Store
from harness.storage.upkeep import prune, usage

DAY = 86_400


def archive(name):
    def make(folder):
        folder.mkdir()
        (folder / "photo").write_bytes(bytes(1000))

    return kept(digest_of(name), make)


def test_an_absent_cache_is_empty_and_stays_absent(cache):
    cache.rmdir()
    assert (sum(usage().values()), prune(0), cache.exists()) == (0, 0, False)


def test_zero_days_gives_all_the_room_back():
    entries = {str(n): bytes(500) for n in range(12_000)}
    Store("s").put_many(entries)
    archive("a")
    close_shared()
    before = usage()
    assert before["downloads"] == 1000
    assert before["vectors and measurements"] > 6_000_000
    assert prune(0) == sum(before.values()) - sum(usage().values())
    assert sum(usage().values()) < 100_000
    assert not list(Store("s").get_many(entries))


def test_only_what_was_not_used_lately_goes(monkeypatch):
    store, then = Store("s"), time.time() - 10 * DAY
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda: then)
        store.put_many({"old": b"1", "read again": b"2"})
    old, used_again = archive("old"), archive("used again")
    for download in (old, used_again):
        os.utime(download.with_suffix(".lock"), (then, then))
    list(store.get_many(["read again"]))
    archive("used again")
    prune(11)
    assert old.exists()
    prune(5)
    assert dict(store.get_many(["old", "read again"])) == {"read again": b"2"}
    assert (old.exists(), used_again.exists()) == (False, True)


def test_what_clipcheck_did_not_make_is_left_alone(cache):
    archive("ours")
    names = ["notes.txt", "cache.sqlite", "downloads/poetry.lock", "downloads/poetry"]
    theirs = [cache / name for name in [*names, f"downloads/{digest_of('theirs')}"]]
    for file in theirs:
        file.write_text("theirs")
    assert prune(0) == 1000
    assert all(file.read_text() == "theirs" for file in theirs)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX locks")
def test_downloads_stay_while_another_process_uses_them():
    download, forking = archive("a"), multiprocessing.get_context("fork")
    prune(1)  # lets go of this process's own hold
    holding = forking.Event()
    run = forking.Process(target=lambda: (hold_downloads(), holding.set(), time.sleep(60)))
    run.start()
    try:
        assert holding.wait(30)
        with pytest.warns(CacheWarning, match="downloads were kept"):
            prune(0)
        assert download.exists()
    finally:
        run.kill()
        run.join()
    prune(0)
    assert not download.exists()


@pytest.mark.parametrize("days", [-1, float("nan")])
def test_a_senseless_age_removes_nothing(days):
    with pytest.raises(ClipcheckError, match="0 or more"):
        prune(days)
