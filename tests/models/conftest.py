from functools import cache

import pytest


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """Tiny models gain nothing from threads, which wait long for each other on a busy machine."""
    import torch

    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr("harness.models.backends.pretrained.core_share", lambda: 1)
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A family's tiny checkpoint, built once. Copy it before changing it."""
    from tests.models import tiny

    return cache(lambda family: getattr(tiny, family)(tmp_path_factory.mktemp(family)))
