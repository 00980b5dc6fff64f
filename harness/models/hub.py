"""A hub model's files: from Hugging Face's local cache if they are there, else downloaded."""

import json
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from harness.errors import DownloadError
from harness.storage.atomic import write_atomically
from harness.storage.hub import asking_the_hub
from harness.storage.store import Store

TIMEOUT_SECONDS = 10.0
Choose = Callable[[Collection[str]], list[str]]
"""From the names of a repository's files, those that a back end reads."""

_COMMIT = re.compile(r"[0-9a-f]{40}")


def snapshot(repository: str, revision: str | None, choose: Choose) -> tuple[Path, list[str]]:
    """The folder of one commit, named after it, and the chosen files, all of which are in it."""
    from huggingface_hub import constants

    home = Path(constants.HF_HUB_CACHE) / f"models--{repository.replace('/', '--')}"
    revision = revision or "main"
    ref = home / "refs" / revision
    commit = ref.read_text().strip() if ref.is_file() else revision
    folder = home / "snapshots" / commit
    if _COMMIT.fullmatch(commit):
        needed = choose(_listing(repository, commit))
        if needed and all((folder / name).is_file() for name in needed):
            return folder, needed
    try:
        commit, needed = _download(repository, commit, choose)
    except DownloadError:
        # Another tool may have cached all that matters, and left no list of the files.
        cached = choose(files_in(folder))
        if not any(map(is_weights, cached)):
            raise
        lacking = set(choose(_listing(repository, commit))) - set(cached)
        if any(not name.endswith(".py") for name in lacking):  # Lacking code fails on loading.
            raise
        return folder, cached
    if not _COMMIT.fullmatch(revision):
        write_atomically(ref, commit)
    return home / "snapshots" / commit, needed


def files_in(folder: Path) -> list[str]:
    """As deep as a model's files lie; sentence-transformers nests the modules of a router."""
    patterns = ["*", "*/*", "*/*/*"][: 3 if (folder / "modules.json").exists() else 2]
    paths = [path for pattern in patterns for path in folder.glob(pattern) if path.is_file()]
    names = [path.relative_to(folder).as_posix() for path in paths]
    return sorted(name for name in names if "/." not in f"/{name}")


def is_weights(name: str) -> bool:
    return name.endswith((".safetensors", ".bin", ".onnx", ".pt", ".pth"))


def _listing(repository: str, commit: str) -> list[str]:
    """The commit's files, as we or `snapshot_download` noted them: a snapshot may be partial."""
    for _, noted in Store("hub listings").get_many([commit]):
        return list(json.loads(noted))
    from huggingface_hub import errors, get_cached_repo_tree

    with suppress(errors.CachedRepoTreeNotFoundError):
        return [file.path for file in get_cached_repo_tree(repository, revision=commit)]
    return []


def _download(repository: str, revision: str, choose: Choose) -> tuple[str, list[str]]:
    import huggingface_hub as hf

    try:
        with asking_the_hub(f"the model {repository}", TIMEOUT_SECONDS):
            info = hf.HfApi().model_info(repository, revision=revision)
            commit, listed = str(info.sha), [file.rfilename for file in info.siblings or []]
            Store("hub listings").put_many({commit: json.dumps(listed).encode()})
            for name in choose(listed):
                if not hf.try_to_load_from_cache(repository, name, revision=commit):
                    # hf_hub_download retries a busy server, but also a silent one, for minutes.
                    with suppress(hf.errors.HfHubHTTPError):
                        url = hf.hf_hub_url(repository, name, revision=commit)
                        hf.get_hf_file_metadata(url, timeout=hf.constants.HF_HUB_ETAG_TIMEOUT)
                hf.hf_hub_download(repository, name, revision=commit)
    except DownloadError:
        raise
    except Exception as error:  # A full disk, Xet, an invalid id: they share no base class.
        raise DownloadError(f"cannot fetch the model {repository}: {error}") from error
    return commit, choose(listed)
