import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.storage.database import FILE_NAME, CacheWarning, Database, close_shared
from harness.storage.store import Store

ENTRIES = {f"key {n}": bytes([n]) * 40 for n in range(50)}
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def read(section="s", keys=ENTRIES):
    return dict(Store(section).get_many(keys))


def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    return child


@pytest.fixture
def file(cache):
    Store("s").put_many(ENTRIES)
    close_shared()
    return cache / FILE_NAME


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.dictionaries(st.text("k\0\udc80"), st.binary())))
)
def test_it_behaves_as_a_dict_for_each_section(writes):
    database, model = Database(), {"a": {}, "b": {}}
    for section, entries in writes:
        assert Store(section, database).put_many(entries)
        model[section] |= entries
    for section, entries in model.items():
        assert dict(Store(section, database).get_many([*model["a"], *model["b"], "x"])) == entries
    values = database.attempt(lambda db: db.execute("SELECT count(*) FROM contents").fetchone())
    assert values == (len(model["a"]) + len(model["b"]),)
    database.close()


def test_many_keys_at_once():
    entries = {str(n): str(n).encode() for n in range(5000)}
    Store("s").put_many(entries)
    assert read(keys=iter(entries)) == entries


def test_remember_makes_a_value_once():
    assert Store("s").remember("k", lambda: b"first") == b"first"
    assert Store("s").remember("k", lambda: b"second") == b"first"


@forks
def test_threads_and_processes_start_on_an_empty_cache_together():
    def write(section):
        assert all(Store(section).put_many({key: value}) for key, value in ENTRIES.items())

    children = [in_child(lambda n=n: write(f"process {n}")) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [f"thread {n}" for n in range(4)]))
    for n, child in enumerate(children):
        child.join()
        assert read(f"process {n}") == read(f"thread {n}") == ENTRIES


def test_a_cache_that_is_removed_during_a_run_is_made_again(cache):
    Store("s").put_many(ENTRIES)
    shutil.rmtree(cache)
    Store("t").put_many(ENTRIES)
    close_shared()
    assert (read("s"), read("t")) == ({}, ENTRIES)


@pytest.mark.parametrize("harm", [lambda data: b"junk" + data[4:], lambda data: data[:20_000]])
def test_a_damaged_file_is_started_afresh(harm, file):
    file.write_bytes(harm(file.read_bytes()))
    with pytest.warns(CacheWarning, match="was damaged"):
        assert read() == {}
    assert Store("s").put_many(ENTRIES)
    assert read() == ENTRIES


@pytest.mark.filterwarnings("ignore::harness.storage.database.CacheWarning")
def test_no_flipped_byte_gives_a_wrong_value_or_an_exception(file):
    original, chance = file.read_bytes(), random.Random(0)
    used = [place for place, byte in enumerate(original) if byte]
    for place in [*range(16, 100), *chance.sample(used, 250)]:
        content = bytearray(original)
        content[place] ^= chance.randrange(1, 256)
        file.write_bytes(content)
        assert read().items() <= ENTRIES.items()
        Store("s").put_many(ENTRIES)
        assert read().items() <= ENTRIES.items()
        close_shared()


@forks
def test_a_full_disk_keeps_what_was_there(file):
    import resource

    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        with pytest.warns(CacheWarning, match="new results are not kept"):
            assert not Store("s").put_many({"large": bytes(1_000_000)})
        assert read() == ENTRIES

    child = in_child(fill)
    child.join()
    assert child.exitcode == 0
    assert read(keys=[*ENTRIES, "large"]) == ENTRIES


@forks
def test_a_read_only_cache_still_answers(file, monkeypatch):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE entries SET used = 0")

    def use():
        if os.geteuid() == 0:  # permissions do not hold for root
            os.setuid(65534)
        with warnings.catch_warnings(action="error"):
            assert read() == ENTRIES
        with pytest.warns(CacheWarning, match="new results are not kept"):
            assert Store("s").remember("new", lambda: b"made") == b"made"

    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        monkeypatch.setenv("CLIPCHECK_CACHE", folder)
        Path(shutil.copy(file, folder)).chmod(0o444)
        Path(folder).chmod(0o555)
        child = in_child(use)
        child.join()
    assert child.exitcode == 0
