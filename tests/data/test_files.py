import pytest

from harness.errors import DataError
from tests.data.making import items, load, write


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


def test_a_name_that_fits_two_files_is_refused(tmp_path):
    with pytest.raises(DataError, match="could be"):
        load(write(tmp_path, {"ab.png": 1, "AB.png": 2}), items=items("Ab.png"))


def test_ids_of_files_outside_the_folder_are_not_absolute(tmp_path):
    write(tmp_path, {"suite/x": "", "me/a/1.png": 1, "me/b/1.png": 2})
    paths = items(tmp_path / "me/a/1.png", tmp_path / "me/b/1.png")
    assert load(tmp_path / "suite", items=paths).ids == ["a/1.png", "b/1.png"]
