from functools import cache

import pytest


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A family's tiny checkpoint, built once. Copy it before changing it."""
    from tests.models import tiny

    return cache(lambda family: getattr(tiny, family)(tmp_path_factory.mktemp(family)))
