import os

import pytest

from harness.errors import DataError
from tests.data.making import load, write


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
