"""Starting or joining a cluster, and dividing it among actors."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from harness.errors import ClipcheckError, import_extra
from harness.storage.machine import core_share

CONNECT_SECONDS = 10
CORES_PER_ACTOR = 8
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


def connect(address: str) -> Any:
    """The `ray` module, connected. A connection that this process already has is kept."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # it calls mere hints errors
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # it would upload the whole folder
    ray = import_extra("ray", "ray")
    import_extra("ray.data", "ray")
    if ray.is_initialized():
        return ray
    try:
        if address == "local":
            with loopback_only():
                ray.init("local", num_cpus=core_share(), include_dashboard=False, **_QUIET)
        else:
            _knock(address)
            ray.init(address, **_QUIET)
    except (OSError, RuntimeError, ValueError) as error:
        raise ClipcheckError(f"cannot use the Ray cluster {address!r}: {error}") from error
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    return ray


@contextmanager
def loopback_only() -> Iterator[None]:
    """Nodes started here listen on loopback, and contact no other host."""
    os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
    with (
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # read at import
        # Even with the dashboard and usage statistics off, this process of Ray's asks the cloud
        # providers' metadata addresses where it runs. Nothing that we use needs it.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _knock(address: str) -> None:
    """Ray itself retries a wrong address for minutes."""
    if address == "auto":
        return
    parts = urlsplit(f"//{address}")
    if "://" in address or not parts.port:
        raise ValueError("write local, auto, or the head's HOST:PORT, on a machine of the cluster")
    socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()


@dataclass(frozen=True)
class Pool:
    actors: int
    cores: int
    gpus: int
    """Of each actor."""


def pool_for(nodes: list[dict[str, float]], device: str) -> Pool:
    """An actor for each GPU where the model may use one; else the cores, shared out evenly."""
    with_gpus = [node for node in nodes if node.get("GPU", 0) >= 1]
    if device.startswith("cuda") or (device == "auto" and with_gpus):
        if not with_gpus:
            raise ClipcheckError(f"the model asks for {device}, but the Ray cluster has no GPU")
        cores = min(int(node.get("CPU", 0) // node["GPU"]) for node in with_gpus)
        return Pool(sum(int(node["GPU"]) for node in with_gpus), cores, 1)
    counts = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
    if not counts:
        raise ClipcheckError("the Ray cluster has no node with a CPU to spare; start a worker")
    sizes = range(1, min(CORES_PER_ACTOR, *counts) + 1)
    # Few actors hold few copies of the model, but an idle core costs more.
    cores = max(sizes, key=lambda size: sum(count // size * (size - 0.3) for count in counts))
    return Pool(sum(count // cores for count in counts), cores, 0)
