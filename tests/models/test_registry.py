import subprocess
import sys

from harness.models.registry import resolve
from harness.models.spec import ModelSpec


def test_another_package_adds_a_back_end(tmp_path, monkeypatch):
    (tmp_path / "their_backend.py").write_text("def make(spec): return spec.args['size']")
    (info := tmp_path / "theirs-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[clipcheck.backends]\ntheirs = their_backend:make\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert resolve(ModelSpec(backend="theirs", args={"size": 7})) == 7


def test_resolving_imports_no_heavy_library(built, tmp_path):
    (tmp_path / "e.py").write_text("class Made:\n def embed_images(self, x): return [[1]]")
    script = f"""
import sys
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
import harness.models.backends.exported, harness.models.backends.openclip
for backend in ("auto", "sentence-transformers"):
    model = resolve(ModelSpec(id={str(built("clip"))!r}, backend=backend))
    assert model.identity and model.has_text
encoder = resolve(ModelSpec(factory="e.py:Made")).load("image")
encoder.plan(1), encoder.forward([None])
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
