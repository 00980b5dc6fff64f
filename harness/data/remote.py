"""Images named by a URL, fetched once into the cache."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.data.images import decode
from harness.errors import DataError, DownloadError, listing
from harness.records.wording import counted
from harness.storage.downloads import HostDown, fetch, host_of, kept, public_url
from harness.storage.hashing import digest_of

MAX_IMAGE_BYTES = 512 * 1024**2
_CONNECTIONS = 8


def url_name(url: str) -> str:
    """An id that tells URLs apart without showing what may be a credential."""
    return public_url(url) + (f"?{digest_of(url)[:8]}" if "?" in url else "")


def fetch_images(urls: Sequence[str]) -> dict[str, str]:
    """The file of each URL. Every failure is listed, and a dead host is waited for only once."""
    paths: dict[str, str] = {}
    failures: dict[str, DataError | DownloadError] = {}
    dead_hosts: set[str] = set()

    def download(url: str, target: Path) -> None:
        if host_of(url) in dead_hosts:
            raise DownloadError(f"cannot fetch {public_url(url)}: its host is down")
        fetch(url, target, MAX_IMAGE_BYTES)
        try:
            decode(target.read_bytes())  # An error page must not stay in the cache.
        except DataError as error:
            raise DataError(f"{public_url(url)}: {error}") from error

    def get(url: str) -> None:
        try:
            paths[url] = str(kept(digest_of("image", url), lambda path: download(url, path)))
        except (DataError, DownloadError) as error:
            failures[url] = error
            if isinstance(error, HostDown):
                dead_hosts.add(host_of(url))

    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        for start in range(0, len(urls), 1000):
            list(pool.map(get, urls[start : start + 1000]))
    if failures:
        errors = [failures[url] for url in urls if url in failures]
        unfetched = all(isinstance(error, DownloadError) for error in errors)
        raise (DownloadError if unfetched else DataError)(
            f"{counted(len(errors), 'image')} could not be fetched: {listing(errors, 50)}"
        )
    return paths
