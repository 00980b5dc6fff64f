"""The tuned path as a user meets it: through `parity` and the report."""

import shutil
from pathlib import Path

import pytest

import harness
from harness.models.tuned import choice, routes
from harness.storage import hashing
from tests.models import tiny

SUITE = """
models:
  auto: {{id: {folder}, device: cpu}}
  stock: {{id: {folder}, device: cpu, backend: transformers}}
datasets:
  photos: {{folder: photos}}
experiments:
  same:
    kind: parity
    data: photos
    reference: stock
    expect:
      image_min_cosine: {{min: 0.99999}}
"""


@pytest.fixture
def run(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for index, photo in enumerate(tiny.photos(4)):
        photo.save(f"photos/{index}.png")
    Path("suite.yaml").write_text(SUITE.format(folder=built("vit")))
    return lambda: harness.run_suite("suite.yaml").cases[0].status


def break_attention(monkeypatch):
    for name in routes.ATTENTIONS:
        monkeypatch.setitem(routes.ATTENTIONS, name, lambda qkv, causal: qkv[:, :, 2])


def test_a_fallback_is_in_the_report(run, monkeypatch):
    break_attention(monkeypatch)
    assert run() == "passed"
    assert "disagrees with the stock model" in Path("results/latest/report.md").read_text()


def test_an_edit_that_breaks_it_fails_parity_on_a_warm_cache(run, tmp_path, monkeypatch, request):
    assert run() == "passed"
    edited = shutil.copytree(
        hashing._PACKAGE, tmp_path / "edited", ignore=lambda *_: ["__pycache__"]
    )
    with (edited / "models/tuned/kernels.py").open("a") as source:
        source.write("# the edit\n")
    monkeypatch.setattr(hashing, "_PACKAGE", edited)
    hashing.source_digest.cache_clear()
    request.addfinalizer(hashing.source_digest.cache_clear)
    break_attention(monkeypatch)
    monkeypatch.setitem(choice.LEAST_COSINE, "fp32", -1)  # as if the probes had missed it
    assert run() == "failed"
