from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import ModelError
from harness.models.devices import choose_device
from harness.models.encoder import Facts
from harness.models.inputs import Prepared
from harness.models.torch_encoder import CpuUse, TorchEncoder

ITEMS = [Prepared({"rows": np.array([index, 1.0])}) for index in range(11)]


def encoder(network):
    facts = Facts(path="test", device="cpu", precision="fp32")
    return TorchEncoder(None, network, torch.device("cpu"), facts, CpuUse(4, 8))


def with_room_for(count, sizes):
    def network(rows):
        sizes.append(len(rows))
        if len(rows) > count:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return rows

    return encoder(network)


def test_a_batch_shrinks_after_running_out_of_memory_and_stays_small():
    tight = with_room_for(3, sizes := [])
    assert tight.forward(ITEMS)[:, 0].tolist() == list(range(11))
    sizes.clear()
    tight.forward(ITEMS)
    assert max(sizes) <= 3
    with pytest.raises(ModelError, match="out of memory on a single item"):
        with_room_for(0, []).forward(ITEMS)


def test_torchs_settings_change_only_during_a_call(request):
    def settings():
        return torch.get_num_threads(), torch.backends.cuda.matmul.fp32_precision

    switch = partial(setattr, torch.backends.cuda.matmul, "fp32_precision")
    request.addfinalizer(partial(switch, settings()[1]))
    switch("tf32")
    torch.set_num_threads(2)
    before, inside = settings(), set()
    watched = encoder(lambda rows: inside.add(settings()) or rows)
    with ThreadPoolExecutor(watched.plan(4).streams) as pool:
        list(pool.map(watched.forward, [ITEMS] * 200))
    with ThreadPoolExecutor(1) as fresh:
        assert fresh.submit(settings).result() == settings() == before
    assert inside == {(1, "ieee")}


@given(st.integers(1, 256))
def test_a_plan_uses_every_core_or_nearly_and_no_more(cores):
    planned = encoder(None)
    used = planned.plan(cores).streams * planned._threads
    assert 0.75 * cores <= used <= cores


@pytest.mark.parametrize("found", ["cuda", "mps", None])
def test_auto_takes_the_accelerator_that_there_is(monkeypatch, found):
    device = found and torch.device(found)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: device)
    assert choose_device("auto").type == (found or "cpu")
    with pytest.raises(ModelError, match="no device 'cuda:99'"):
        choose_device("cuda:99")
