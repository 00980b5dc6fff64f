"""Downloads: each is in the cache whole or not at all, and none waits for ever."""

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from harness.errors import DataError, DownloadError
from harness.storage.claims import hold_downloads
from harness.storage.store import cache_folder

STALL_SECONDS = 30.0
"""A download is given up after a period this long in which less than one chunk arrived."""
MAX_DOWNLOAD_BYTES = 500 * 1024**3
USER_AGENT = "clipcheck (test harness for image-text embedding models; fetches each file once)"
_CHUNK = 16 * 1024


class HostDown(DownloadError):
    """The server did not answer, so its other files are not worth waiting for."""


def is_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def public_url(url: str) -> str:
    """Without the user, password, query and fragment, any of which may be a credential."""
    without_user = re.sub(r"(?<=://)(?:[^/?#]*@|[^/:]*:(?!\d+(?:[/?#]|$))[^@]*@)", "", url, count=1)
    return re.split("[?#]", without_user)[0]


def host_of(url: str) -> str:
    return public_url(url).split("/")[2]


def kept(name: str, make: Callable[[Path], None]) -> Path:
    """The cached file or folder of this name, which `make` writes if it is not there yet."""
    hold_downloads()
    target = cache_folder() / "downloads" / name
    lock = target.with_suffix(".lock")
    try:
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(lock):
                if not target.exists():
                    _make_whole(target, make)
    except OSError as error:
        raise DataError(
            f"cannot write to the cache ({error.strerror}); free some space or set CLIPCHECK_CACHE"
        ) from error
    with suppress(OSError):
        lock.touch()  # Pruning goes by when this was last done.
    return target


def _make_whole(target: Path, make: Callable[[Path], None]) -> None:
    scratch = target.with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)  # Left by a process that was killed.
    scratch.mkdir(exist_ok=True)
    try:
        made = Path(tempfile.mkdtemp(dir=scratch)) / "made"
        make(made)
        made.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def fetch(url: str, target: Path, most_bytes: int = MAX_DOWNLOAD_BYTES) -> None:
    import requests

    errors: list[Exception] = []

    def download() -> None:
        headers = {"User-Agent": USER_AGENT}
        try:
            with requests.get(url, headers=headers, stream=True, timeout=STALL_SECONDS) as response:
                response.raise_for_status()
                for chunk in response.iter_content(_CHUNK):
                    if file.tell() + len(chunk) > most_bytes:
                        raise DataError(f"it is larger than the limit of {most_bytes:,} bytes")
                    file.write(chunk)
        except Exception as error:
            errors.append(error)

    # A socket's timeout never fires on a server that drips bytes, so the watch is kept out here.
    with target.open("wb") as file:
        worker = threading.Thread(target=download, daemon=True)
        worker.start()
        while worker.is_alive():
            before = file.tell()
            worker.join(STALL_SECONDS)
            if worker.is_alive() and file.tell() == before:
                raise _explained(url, TimeoutError())
        file.flush()
        os.fsync(file.fileno())
    if errors:
        raise _explained(url, errors[0]) from None


def _explained(url: str, error: Exception) -> Exception:
    """In our own words, since the library's messages quote the whole URL."""
    import requests

    start = f"cannot fetch {public_url(url)}"
    match error:
        case DataError():
            return DataError(f"{start}: {error}")
        case requests.HTTPError(response=response) if response is not None:
            return DownloadError(f"{start}: the server answered {response.status_code}")
        case TimeoutError() | requests.Timeout():
            return HostDown(f"{start}: it stalled for {STALL_SECONDS:g} seconds")
        case requests.exceptions.SSLError():
            return HostDown(f"{start}: no secure connection could be made")
        case requests.ConnectionError():
            return HostDown(f"{start}: the connection failed")
        case requests.exceptions.ChunkedEncodingError():
            return DownloadError(f"{start}: it was cut short")
        case ValueError():
            return DataError(f"{start}: it is not a valid URL")
        case OSError() if not isinstance(error, requests.RequestException):
            return error
    return DownloadError(f"{start}: {type(error).__name__}")
