import socket

import pytest

from harness.embedding.cluster.connection import Pool, connect, pool_for
from harness.errors import ClipcheckError


@pytest.mark.parametrize(
    ("nodes", "device", "pool"),
    [
        ([{"CPU": 2}], "auto", Pool(1, 2, 0)),
        ([{}, {"CPU": 16}, {"CPU": 32}], "auto", Pool(6, 8, 0)),
        ([{"CPU": 12}], "auto", Pool(2, 6, 0)),
        ([{"CPU": 4}, {"CPU": 32, "GPU": 4}], "auto", Pool(4, 8, 1)),
        ([{"CPU": 8, "GPU": 1}], "cpu", Pool(1, 8, 0)),
    ],
)
def test_the_pool_uses_every_gpu_or_every_core(nodes, device, pool):
    assert pool_for(nodes, device) == pool


@pytest.mark.parametrize(("nodes", "device"), [([{"CPU": 4}], "cuda"), ([{}], "auto")])
def test_a_cluster_that_could_never_run_the_model_is_refused(nodes, device):
    with pytest.raises(ClipcheckError, match="has no"):
        pool_for(nodes, device)


@pytest.mark.ray
@pytest.mark.parametrize("address", ["127.0.0.1:{}", "ray://127.0.0.1:{}", "locl"])
def test_a_wrong_address_is_refused_at_once(address):
    pytest.importorskip("ray")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ClipcheckError, match="cannot use the Ray cluster"):
            connect(address.format(deaf.getsockname()[1]))
