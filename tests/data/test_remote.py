import time

import pytest

from harness.errors import DataError, DownloadError
from harness.storage import downloads
from harness.storage.hashing import digest
from tests.data.making import datasets, items, load, png, serving


def test_urls_are_fetched_once_and_show_no_credential(tmp_path):
    with serving({"/a": png(1)}) as (url, requests):
        secret = url.replace("//", "//me:hunter2@") + "/a?token=hunter2"
        for _ in range(2):
            suite = datasets(tmp_path, d={"items": items(secret, secret + "2")})
            assert suite.needs_download("d")
            samples = suite.load("d")
    assert len(requests) == len(set(samples.ids)) == 2
    assert "hunter2" not in f"{samples.ids} {samples.notes} {samples.frame.to_csv()}"


def test_failed_urls_are_all_listed_and_none_is_kept(tmp_path):
    routes = {"/page": b"<html>"}
    with serving(routes) as (url, _):
        with pytest.raises(DataError, match=r"2 images.*/gone: the server answered 404.*/page: it"):
            load(tmp_path, items=items(f"{url}/gone", f"{url}/page"), optional=True)
        routes["/page"] = png(1)
        assert load(tmp_path, items=items(f"{url}/page")).digests == [digest(png(1))]


def test_a_silent_host_is_waited_for_once(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "STALL_SECONDS", 0.1)
    routes = {f"/{n}": lambda _: time.sleep(0.5) for n in range(40)}
    with serving(routes) as (url, requests), pytest.raises(DownloadError, match="40 images"):
        load(tmp_path, items=items(*(url + path for path in routes)))
    assert len(requests) <= 8
