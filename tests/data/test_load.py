import os

import pytest

from harness.errors import DataError, DownloadError, Unavailable
from harness.storage.hashing import digest
from tests.data.making import (
    datasets,
    items,
    let_stamps_settle,
    load,
    png,
    serving,
    tar_of,
    write,
)


def test_one_image_under_two_names_is_reported(tmp_path):
    samples = load(write(tmp_path, {"a.png": 1, "b.png": 2, "c.png": 1}))
    assert samples.notes == ["1 image is a byte-identical copy: c.png = a.png."]


def test_a_new_image_at_the_same_path_has_a_new_digest(tmp_path):
    path = write(tmp_path, {"a.png": 1}) / "a.png"
    let_stamps_settle()
    before, status = load(tmp_path).digests, path.stat()
    path.write_bytes(png(2))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    let_stamps_settle()
    assert path.stat().st_size == status.st_size
    assert before + load(tmp_path).digests == [digest(png(1)), digest(png(2))]


def test_only_kept_rows_need_their_files(tmp_path):
    assert len(load(write(tmp_path, {"a.png": 1}), items=items("a.png", "b.png"), limit=1)) == 1


def test_an_image_template(tmp_path):
    write(tmp_path, {"t.csv": "Room\nbed\n\nbath", "bed/001.png": 1, "bath/002.png": 2})
    samples = load(tmp_path, table="t.csv", image="{room}/{row:03d}.png")
    assert samples.ids == ["bed/001.png", "bath/002.png"]


def test_an_id_column_wins(tmp_path):
    write(tmp_path, {"a.png": 1, "b.png": 2})
    rows = [{"image": "a.png", "ID": "first"}, {"image": "b.png"}]
    assert load(tmp_path, items=rows).ids == ["first", "b.png"]
    assert load(tmp_path, items=rows, id="image").ids == ["a.png", "b.png"]


@pytest.mark.parametrize(
    ("specs", "message"),
    [
        ({"d": {"folder": "."}}, "it has no samples"),
        ({"d": {"folder": "nowhere"}}, "there is no folder 'nowhere'"),
        ({"d": {"table": "t.csv"}}, "there is no table 't.csv'"),
    ],
)
def test_refusals(tmp_path, specs, message):
    with pytest.raises(DataError, match=message):
        datasets(tmp_path, **specs).load("d")


@pytest.mark.parametrize(("optional", "error"), [(True, Unavailable), (False, DownloadError)])
def test_a_failed_download_is_tried_once(tmp_path, optional, error):
    with serving({}) as (url, requests):
        suite = datasets(tmp_path, a={"download": url, "optional": optional}, b={"from": "a"})
        assert suite.needs_download("b")
        for name in "aab":
            with pytest.raises(error, match="404"):
                suite.load(name)
    assert len(requests) == 1


def test_a_wrong_folder_in_an_archive_is_no_reason_to_skip(tmp_path):
    with (
        serving({"/": tar_of({"top/a.png": 1})}) as (url, _),
        pytest.raises(DataError, match="has no 'photos'; it holds top"),
    ):
        load(tmp_path, download=url, folder="photos", optional=True)
