import os
import time

import pytest

from harness.storage import stamps
from harness.storage.hashing import digest
from tests.data.making import let_stamps_settle, write


@pytest.fixture
def hashed(monkeypatch):
    paths, hash_file = [], stamps._hash_file
    monkeypatch.setattr(
        stamps, "_hash_file", lambda *given: paths.append(given) or hash_file(*given)
    )
    return paths


def test_an_unchanged_file_is_read_once(tmp_path, hashed):
    content = bytes(range(256)) * 3000
    path = write(tmp_path, {"a": content}) / "a"
    let_stamps_settle()
    assert stamps.file_digests([path, path]) == stamps.file_digests([path]) * 2
    assert stamps.file_digests([path]) == [digest(content)]
    assert len(hashed) == 1


def test_a_file_changed_within_this_tick_is_not_remembered(tmp_path, hashed, monkeypatch):
    path = write(tmp_path, {"a": "x"}) / "a"
    monkeypatch.setattr(time, "time_ns", lambda: path.stat().st_ctime_ns + 1_000_000)
    assert stamps.file_digests([path]) == stamps.file_digests([path])
    assert len(hashed) == 2


def test_whole_seconds_mean_a_longer_tick(tmp_path, monkeypatch):
    path = write(tmp_path, {"a": "x"}) / "a"
    second = int(time.time()) * 10**9
    os.utime(path, ns=(second, second))
    monkeypatch.setattr(time, "time_ns", lambda: second + 19 * 10**8)
    assert stamps.stamp(str(path)) is None


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a file"):
        stamps.file_digests([tmp_path / "pipe"])
