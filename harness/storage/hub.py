"""Calls to the Hugging Face hub: none waits for ever, and a failure is put in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness.errors import DownloadError


@contextmanager
def asking_the_hub(subject: str, seconds: float) -> Iterator[None]:
    """A request that huggingface_hub would send with no timeout gets this one."""
    # Xet, the default way to fetch weights, would wait five minutes for each of six tries.
    os.environ.setdefault("HF_XET_CLIENT_READ_TIMEOUT", "30s")
    from huggingface_hub import get_session

    def limit(request: Any) -> None:
        given = request.extensions["timeout"]
        request.extensions["timeout"] = {phase: given[phase] or seconds for phase in given}

    hooks = get_session().event_hooks["request"]
    hooks.append(limit)
    try:
        yield
    except Exception as error:
        if reason := _reason(error):
            raise DownloadError(f"cannot fetch {subject}: {reason}") from error
        raise
    finally:
        hooks.remove(limit)


def _reason(error: BaseException) -> str:
    """Empty if the hub is not to blame. The libraries wrap the true cause in their own errors."""
    import httpx2
    from huggingface_hub import errors

    match error:
        case errors.RevisionNotFoundError():
            return "the hub has no such revision of it"
        case errors.GatedRepoError():
            return "it is gated; accept its terms on its page, and set HF_TOKEN"
        case errors.OfflineModeIsEnabled():
            return "it is not wholly in the local cache, and HF_HUB_OFFLINE is set"
        case errors.HfHubHTTPError():
            status = error.response.status_code
            advice = {429: "; set HF_TOKEN for a higher limit"} | dict.fromkeys(
                (401, 403, 404),
                ", and there is no folder of that name; check the id, and set HF_TOKEN if it is "
                "private or gated",
            )
            return f"the hub answered {status}{advice.get(status, '')}"
        case httpx2.TimeoutException() | TimeoutError():
            return "the hub did not answer in time"
        case httpx2.TransportError():
            return f"the connection to the hub failed ({error})"
    inner = _reason(error.__cause__) if error.__cause__ else ""
    unfetched = isinstance(error, errors.LocalEntryNotFoundError | ConnectionError)
    return inner or (str(error) if unfetched else "")
