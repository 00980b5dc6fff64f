from harness.runner.validation import unreadable
from tests.data.making import load, write


def test_all_unreadable_files_are_listed(tmp_path):
    lfs = "version https://git-lfs.github.com/spec/v1"
    write(tmp_path, {"a.png": 1, "b.jpg": "", "c.jpg": lfs, "d.jpg": "%!PS-Adobe-3.0 EPSF-3.0"})
    assert unreadable(load(tmp_path)) == [
        "b.jpg: it is empty",
        "c.jpg: it is a Git LFS pointer; run `git lfs pull`",
        "d.jpg: it is not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF or BMP image",
    ]
