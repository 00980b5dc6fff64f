import gzip
import io
import tarfile
import zipfile

import pytest

from harness.errors import DataError, DownloadError
from harness.storage import archives
from tests.data.making import tar_of


def zip_of(files):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return saved.getvalue()


def tgz_of(files):
    return tar_of(files, "w:gz")


@pytest.fixture
def unpack(tmp_path):
    def unpack(content):
        (tmp_path / "archive").write_bytes(content)
        archives.unpack(tmp_path / "archive", tmp_path / "out")
        return tmp_path / "out"

    return unpack


@pytest.mark.parametrize("pack", [zip_of, tar_of, tgz_of])
def test_files_come_out(unpack, pack):
    assert (unpack(pack({"a/é.txt": "hi"})) / "a/é.txt").read_text() == "hi"


def test_utf8_names_without_the_flag_that_says_so(unpack):
    content = zip_of({"cafXX": "hi"}).replace(b"cafXX", "café".encode())
    assert (unpack(content) / "café").exists()


@pytest.mark.parametrize("pack", [zip_of, tgz_of])
@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "..\\escaped", "{}/escaped"])
def test_nothing_is_written_outside(tmp_path, unpack, pack, name):
    with pytest.raises(DataError, match="outside its folder"):
        unpack(pack({name.format(tmp_path): "x"}))
    assert not list(tmp_path.rglob("*escaped"))


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_a_link_cannot_point_outside(unpack, kind):
    link = tarfile.TarInfo("link")
    link.type, link.linkname = kind, "../archive"
    with pytest.raises(DataError, match="outside its folder"):
        unpack(link.tobuf() + bytes(1024))


@pytest.mark.parametrize(
    "content", [tar_of({"a": "x", "b": "y"})[:1024], zip_of({"a": "x"})[:-9]], ids=["tar", "zip"]
)
def test_half_an_archive(unpack, content):
    with pytest.raises(DownloadError, match="not a whole"):
        unpack(content)


def test_a_vast_member_is_refused_unread(tmp_path, unpack):
    member = tarfile.TarInfo("vast")
    member.size = 2 * 1024**3
    with pytest.raises(DataError, match="more than the limit"):
        unpack(gzip.compress(member.tobuf() + bytes(10_000)))
    assert not list((tmp_path / "out").iterdir())


def test_a_zip_past_the_limit_is_refused_unread(tmp_path, unpack, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 1000)
    with pytest.raises(DataError, match="more than the limit"):
        unpack(zip_of({"small": "x", "zeros": bytes(5_000_000)}))
    assert not list((tmp_path / "out").iterdir())
