import pickle
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from harness.models.spec import ModelSpec


def test_a_folder_beside_the_suite_wins_over_a_hub_id(tmp_path):
    (tmp_path / "runs/best").mkdir(parents=True)
    context = {"folder": tmp_path}
    for typed in ("runs/best", "runs\\best", "./runs/best"):
        spec = ModelSpec.model_validate(typed, context=context)
        assert (spec.path, spec.label) == (tmp_path / "runs/best", "best")
    hub = ModelSpec.model_validate("owner/name", context=context)
    assert (hub.path, hub.label) == (None, "owner/name")


def test_a_factory_implies_the_python_back_end(tmp_path):
    spec = ModelSpec.model_validate("code/embed.py:make", context={"folder": tmp_path})
    assert (spec.backend, spec.label) == ("python", "embed.py:make")
    assert spec.factory == f"{tmp_path}/code/embed.py:make"
    assert pickle.loads(pickle.dumps(spec)) == spec


def test_another_id_keeps_the_options_but_not_the_revision(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tuned").mkdir()
    spec = ModelSpec(id="owner/name", revision="v1", precision="bf16", optional=True)
    other = spec.with_id("tuned")
    assert (other.path, other.revision, other.precision) == (tmp_path / "tuned", None, "bf16")
    assert not other.optional


def test_another_id_never_leaves_the_factory_in_charge():
    assert ModelSpec(factory="embed.py:make").with_id("owner/name") == ModelSpec(id="owner/name")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "needs 'id'"),
        ({"backend": "python"}, "needs 'factory'"),
        ({"factory": "embed.py"}, "file.py:function"),
        ({"factory": "e.py:make", "precision": "int8"}, "'precision' has no effect"),
        ({"id": "a/b", "as_shipped": True}, "'as_shipped' has no effect"),
        ({"id": "a/b", "backend": "sentence_transformers"}, "did you mean 'sentence-transformers'"),
        ({"id": "a/b", "device": "gpu"}, "no device 'gpu'"),
        ({"id": "./here", "revision": "main"}, "is for hub models"),
        ({"id": "https://example.test/a/b"}, "not a URL"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(ValidationError, match=message):
        ModelSpec.model_validate(keys)


@given(st.text() | st.sampled_from(["~nobody-at-all/x", "a" * 5000, "a\0b"]))
def test_any_text_is_a_spec_or_a_validation_error(typed):
    with suppress(ValidationError):
        assert ModelSpec.model_validate(typed).backend in ("auto", "python")
