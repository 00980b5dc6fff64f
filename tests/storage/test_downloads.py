import subprocess
import sys
import time

import pytest

from harness.errors import DataError, DownloadError
from harness.storage import downloads
from harness.storage.archives import downloaded_folder
from harness.storage.downloads import fetch, kept, public_url
from tests.data.making import serving, tar_of


def silent(_):
    time.sleep(1)


def dripping(request):
    request.start(10**6)
    for _ in range(50):
        request.wfile.write(b"x")
        time.sleep(0.02)


def cut_short(request):
    request.start(10**6)
    request.wfile.write(b"x" * 100)


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (None, "answered 404"),
        (silent, "stalled"),
        (dripping, "stalled"),
        (cut_short, "cut short"),
        (b"<html>Log in</html>", "not a whole zip or tar"),
    ],
)
def test_a_failure_leaves_nothing_and_shows_no_credential(cache, monkeypatch, route, message):
    monkeypatch.setattr(downloads, "STALL_SECONDS", 0.3 if message == "stalled" else 30)
    with serving({"/a": route}) as (url, _), pytest.raises(DownloadError, match=message) as error:
        downloaded_folder(url.replace("//", "//me:hunter2@") + "/a?key=hunter2")
    assert "hunter2" not in str(error.value)
    assert {path.suffix for path in (cache / "downloads").iterdir()} <= {".lock"}


def test_it_says_who_it_is_and_refuses_too_much(tmp_path):
    with serving({"/": bytes(100)}) as (url, requests), pytest.raises(DataError, match="limit"):
        fetch(url, tmp_path / "a", most_bytes=99)
    assert requests[0].headers["User-Agent"].startswith("clipcheck (")


def test_two_processes_fetch_once():
    archive = tar_of({"a.txt": "hello"})

    def slow(request):
        time.sleep(0.5)
        request.start(len(archive))
        request.wfile.write(archive)

    code = """
import sys
from harness.storage.archives import downloaded_folder
print((downloaded_folder(sys.argv[1]) / "a.txt").read_text())
"""
    with serving({"/": slow}) as (url, requests):
        command = [sys.executable, "-c", code, url]
        both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
        assert [process.communicate(timeout=60)[0] for process in both] == ["hello\n"] * 2
    assert len(requests) == 1


def test_what_a_killed_process_left_is_cleared(cache):
    (cache / "downloads" / "x.partial" / "half").mkdir(parents=True)
    assert kept("x", lambda path: path.write_text("whole")).read_text() == "whole"
    assert not (cache / "downloads" / "x.partial").exists()


def test_a_cache_that_cannot_be_written(cache):
    (cache / "downloads").touch()
    with pytest.raises(DataError, match="set CLIPCHECK_CACHE"):
        kept("x", lambda path: path.write_text("whole"))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:p@ss@example.org/a?sig=1#b", "https://example.org/a"),
        ("https://me:pa/ss@example.org/a", "https://example.org/a"),
        ("https://example.org:8080/a@2x.png", "https://example.org:8080/a@2x.png"),
    ],
)
def test_public_url(url, shown):
    assert public_url(url) == shown
