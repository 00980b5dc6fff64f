import os
import time
from collections import Counter

import numpy as np
import pytest

from harness.data.images import decode
from harness.data.load import samples_of
from harness.data.sources.builtin import FOLDER
from harness.errors import DataError, DownloadError, Unavailable
from harness.storage import downloads
from harness.storage.hashing import digest
from tests.data.making import datasets, let_stamps_settle, load, noise, png, serving, tar_of, write


def items(*names):
    return [{"image": str(name)} for name in names]


def test_junk_is_no_sample_and_other_files_are_counted(tmp_path):
    junk = [".DS_Store", "a/._x.jpg", "a/Thumbs.db", "__MACOSX/a/x.jpg", ".hidden/x.jpg"]
    write(tmp_path, {"a/x.JPG": 1, "b/deep/y.HeIc": 2, "a/z.mov": "", **dict.fromkeys(junk, 3)})
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    samples = load(tmp_path)
    assert (samples.ids, samples.texts("label")) == (["a/x.JPG", "b/deep/y.HeIc"], ["a", "b"])
    assert samples.notes == [
        "A label is the top subfolder, also for b/deep/y.HeIc.",
        "Passed over 1 file of another kind: a/z.mov.",
    ]


def test_an_image_beside_the_subfolders_has_no_label(tmp_path):
    with pytest.raises(DataError, match=r"no label for stray\.png"):
        load(write(tmp_path, {"a/x.png": 1, "stray.png": 2})).texts("label")


def test_images_that_metadata_omits_are_counted(tmp_path):
    write(tmp_path, {"a.png": 1, "b.png": 2, "metadata.csv": "file_name,text\na.png,hi"})
    assert load(tmp_path).notes == ["Passed over 1 image that the metadata does not list: b.png."]


def test_awkward_names_on_disk(tmp_path):
    names = ["a\\b.png", os.fsdecode(b"caf\xe9.png"), " x.png", "x.png", "X.png"]
    assert len(set(load(write(tmp_path, {n: names.index(n) for n in names})).digests)) == 5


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


def test_all_missing_files_are_listed(tmp_path):
    write(tmp_path, {"a.png": 1, "dir.png/x": ""})
    with pytest.raises(
        DataError, match=r"3 images .*: b\.png, c/d\.png, dir\.png \(it is"
    ) as error:
        load(tmp_path, items=items("a.png", "b.png", "c/d.png", "dir.png"))
    assert str(tmp_path) not in str(error.value)


def test_a_file_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("harness.data.files.MAX_FILE_BYTES", 10)
    with pytest.raises(DataError, match=r"a\.png \(it is larger than the limit"):
        load(write(tmp_path, {"a.png": 1}))


def test_only_kept_rows_need_their_files(tmp_path):
    assert len(load(write(tmp_path, {"a.png": 1}), items=items("a.png", "b.png"), limit=1)) == 1


def test_a_name_that_fits_two_files_is_refused(tmp_path):
    with pytest.raises(DataError, match="could be"):
        load(write(tmp_path, {"ab.png": 1, "AB.png": 2}), items=items("Ab.png"))


def test_ids_of_files_outside_the_folder_are_not_absolute(tmp_path):
    write(tmp_path, {"suite/x": "", "me/a/1.png": 1, "me/b/1.png": 2})
    paths = items(tmp_path / "me/a/1.png", tmp_path / "me/b/1.png")
    assert load(tmp_path / "suite", items=paths).ids == ["a/1.png", "b/1.png"]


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
        ({"d": {"from": "e"}, "e": {"from": "d"}}, "d → e → d"),
        ({"d": {"from": "dd"}}, "there is no dataset 'dd'"),
    ],
)
def test_refusals(tmp_path, specs, message):
    with pytest.raises(DataError, match=message):
        datasets(tmp_path, **specs).load("d")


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


def test_samples_of_anything(tmp_path):
    path = write(tmp_path, {"a.png": 1}) / "a.png"
    samples = samples_of([noise(1), path, png(1), str(path)])
    assert samples.ids == ["1", "a.png", "3", "a.png"]
    for image, hashed in zip(samples.images, samples.digests, strict=True):
        assert digest(image.read()) == hashed
        assert np.array_equal(decode(image.read()), noise(1))
    with pytest.raises(DataError, match="image 1 is a ndarray"):
        samples_of([np.zeros((2, 2))])


def test_the_embedded_sets():
    suite = datasets(".", photos="builtin:photos", fashion="builtin:fashion")
    photos, fashion = suite.load("photos"), suite.load("fashion")
    assert len({*photos.texts("caption"), *photos.texts("negative")}) == 2 * len(photos) == 40
    assert sorted(Counter(fashion.texts("label")).values()) == [20] * 8 + [70] * 2
    assert len(set(fashion.texts("label")[:10])) == 10
    ink = [np.mean(decode(image.read())) for image in fashion.images]
    assert fashion.numbers("ink") == pytest.approx(ink, abs=0.0051)
    assert not suite.needs_download("photos")
    assert sum(path.stat().st_size for path in FOLDER.rglob("*")) < 3_000_000
