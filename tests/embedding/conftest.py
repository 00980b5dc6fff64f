import pytest

from harness.embedding import embedder
from harness.models.registry import resolve
from tests.embedding.toy import TOYS


@pytest.fixture(autouse=True)
def toys(monkeypatch):
    monkeypatch.setattr(embedder, "resolve", lambda spec: TOYS.get(spec.id) or resolve(spec))
    yield
    TOYS.clear()
