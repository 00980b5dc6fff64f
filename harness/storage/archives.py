"""Zip and tar archives, unpacked within their folder and within a limit."""

import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from harness.errors import DataError, DownloadError
from harness.storage.downloads import fetch, kept, public_url
from harness.storage.hashing import digest_of
from harness.storage.stamps import file_digests

MAX_EXPANSION = 100
"""How many times its own size an archive may unpack to, beyond `ALWAYS_ALLOWED`."""
ALWAYS_ALLOWED = 1024**3
_BLOCK = 4096  # What even an empty file costs, so that countless ones meet the limit too.
DAMAGE = (
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    tarfile.TarError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
)


def downloaded_folder(url: str) -> Path:
    """The folder that holds the archive's files, fetched and unpacked on first use."""

    def make(folder: Path) -> None:
        archive = folder.with_name("archive")
        fetch(url, archive)
        try:
            unpack(archive, folder)
        except (DataError, DownloadError) as error:
            raise type(error)(f"cannot unpack {public_url(url)}: {error}") from error

    return kept(digest_of("archive", url), make)


def gunzipped(archive: Path) -> Path:
    """An uncompressed copy in the cache, which can be read at any offset."""

    def make(target: Path) -> None:
        with gzip.open(archive) as source, target.open("wb") as copy:
            try:
                while block := source.read(1 << 20):
                    copy.write(block)
                    check_unpacked_size(copy.tell(), archive)
            except DAMAGE as error:
                raise DataError(f"{archive.name} is not a whole gzip file") from error

    return kept(digest_of("gunzipped", file_digests([archive])), make)


def check_unpacked_size(size: int, archive: Path) -> None:
    if size > (limit := ALWAYS_ALLOWED + MAX_EXPANSION * archive.stat().st_size):
        raise DataError(
            f"it would unpack to more than the limit of {limit:,} bytes "
            f"(1 GB and {MAX_EXPANSION} times its own size)"
        )


def check_tar_is_whole(tar: tarfile.TarFile) -> None:
    """After its last member: `tarfile` takes a cut or a damaged header for the end."""
    assert tar.fileobj is not None
    tar.fileobj.seek(tar.offset)
    if tar.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError("it has no end mark")


def unpack(archive: Path, folder: Path) -> None:
    folder.mkdir()
    free = shutil.disk_usage(folder).free
    total = 0

    def admit(name: str, size: int) -> None:
        nonlocal total
        path = PureWindowsPath(name)  # It knows both kinds of slash.
        if path.anchor or ".." in path.parts:
            raise DataError(f"its entry {name!r} points outside its folder")
        total += max(size, _BLOCK)
        check_unpacked_size(total, archive)
        if total > free:
            raise DataError(f"it needs more than the {free:,} bytes that are free in the cache")

    try:
        if tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                for member in tar:
                    admit(member.name, member.size)
                    tar.extract(member, folder, set_attrs=False, filter="data")
                check_tar_is_whole(tar)
        else:
            with zipfile.ZipFile(archive, metadata_encoding="utf-8") as zipped:
                for entry in zipped.infolist():
                    admit(entry.filename, entry.file_size)
                zipped.extractall(folder)
    except tarfile.FilterError as error:
        raise DataError(
            f"its entry {error.tarinfo.name!r} is a device or points outside its folder"
        ) from error
    except (RuntimeError, FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise DataError("it is encrypted, or its entries cannot be written as files") from error
    except UnicodeError as error:
        raise DataError("its names are not UTF-8; unpack it, and name it with `folder`") from error
    except DAMAGE as error:
        raise DownloadError(f"it is not a whole zip or tar archive ({error})") from error
