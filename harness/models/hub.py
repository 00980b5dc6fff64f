"""A hub model's files: from Hugging Face's local cache if they are there, else downloaded."""

import json
import re
from collections.abc import Callable, Collection
from pathlib import Path

from harness.errors import DownloadError
from harness.storage.atomic import write_atomically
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
    known = bool(_COMMIT.fullmatch(commit))
    listed = _listing(home, commit) if known else None
    if listed and all((folder / name).is_file() for name in choose(listed)):
        return folder, choose(listed)
    try:
        commit, listed = _download(repository, commit, choose)
    except DownloadError:
        # Another tool may have cached all that matters, and left no list of the files.
        cached = choose(files_in(folder)) if known else []
        lacking = set(choose(listed or cached)) - set(cached)
        if lacking or not any(map(is_weights, cached)):
            raise
        return folder, cached
    if not known and not commit.startswith(revision):
        write_atomically(ref, commit)
    return home / "snapshots" / commit, choose(listed)


def files_in(folder: Path) -> list[str]:
    """As deep as a model's files lie."""
    paths = [path for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file()]
    names = [path.relative_to(folder).as_posix() for path in paths]
    return sorted(name for name in names if "/." not in f"/{name}")


def is_weights(name: str) -> bool:
    return name.endswith((".safetensors", ".bin", ".onnx", ".pt", ".pth"))


def _listing(home: Path, commit: str) -> list[str] | None:
    """The commit's files, as we or `snapshot_download` noted them: a snapshot may be partial."""
    for _, noted in Store("hub listings").get_many([commit]):
        return list(json.loads(noted))
    try:
        return list(json.loads((home / "trees" / f"{commit}.json").read_bytes())["files"])
    except (OSError, ValueError, KeyError):
        return None


def _download(repository: str, revision: str, choose: Choose) -> tuple[str, list[str]]:
    from huggingface_hub import HfApi, get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # Unlike snapshot_download, this call returns when a server stays silent.
        info = HfApi().model_info(repository, revision=revision, timeout=TIMEOUT_SECONDS)
        commit, listed = str(info.sha), [file.rfilename for file in info.siblings or []]
        Store("hub listings").put_many({commit: json.dumps(listed).encode()})
        for name in choose(listed):
            # So does this one, where hf_hub_download would go on trying for minutes.
            url = hf_hub_url(repository, name, revision=commit)
            get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS)
            hf_hub_download(repository, name, revision=commit)
    except Exception as error:  # the hub's errors share no base class
        raise DownloadError(f"cannot fetch the model {repository}: {_reason(error)}") from error
    return commit, listed


def _reason(error: BaseException) -> str:
    kind = type(error).__name__
    if kind == "LocalEntryNotFoundError" and error.__cause__:
        return _reason(error.__cause__)
    if kind == "RevisionNotFoundError":
        return "the hub has no such revision of it"
    if kind == "OfflineModeIsEnabled":
        return "it is not in the local cache, and HF_HUB_OFFLINE is set"
    if "Timeout" in kind:
        return f"the hub did not answer within {TIMEOUT_SECONDS:g} s"
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return (
            f"the hub answered {status}, and there is no folder of that name; "
            "check the id, and set HF_TOKEN if the model is private or gated"
        )
    return f"the hub answered {status}" if status else f"{kind}: {str(error).strip()}"
