import os
import pickle
import py_compile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.embedding.embedder import Embedder
from harness.errors import ModelError
from harness.models.registry import resolve
from harness.models.spec import ModelSpec

SOURCE = """
import helper
class Made:
    fingerprint = "v1"
    def __init__(self, shift=0): self.shift = shift
    def embed_images(self, images):
        import late
        return [[1, helper.VALUE + self.shift, late.VALUE] for _ in images]
"""


def write(folder, value, source=SOURCE):
    folder.mkdir(exist_ok=True)
    texts = {"embed": source, "helper": f"VALUE = {value}", "late": f"VALUE = {value}"}
    for name, text in texts.items():
        (folder / f"{name}.py").write_text(text)
        os.utime(folder / f"{name}.py", (1e9, 1e9))
    return folder


def model(folder, factory="embed.py:Made", **args):
    keys = {"factory": factory, "args": args}
    return resolve(ModelSpec.model_validate(keys, context={"folder": folder}))


def vector(made):
    return made.load("image").forward([None])[0].tolist()


def test_files_of_one_name_keep_their_own_siblings(tmp_path):
    first, second = (model(write(tmp_path / str(value), value)) for value in (2, 3))
    assert [vector(first), vector(second), vector(first)] == [[1, 2, 2], [1, 3, 3], [1, 2, 2]]


@pytest.mark.parametrize("factory", ["embed.py:Made", "embed:Made"])
def test_an_edit_of_the_same_size_and_time_is_seen(tmp_path, factory):
    before = model(write(tmp_path, 2), factory)
    for file in tmp_path.glob("*.py"):
        py_compile.compile(file)
    after = model(write(tmp_path, 3, SOURCE.replace("[[1", "[[7")), factory)
    assert vector(after) == [7, 3, 3]
    assert after.identity != before.identity


def test_identity_covers_fingerprint_source_siblings_and_args(tmp_path):
    identities = [
        model(write(tmp_path, 2)).identity,
        model(tmp_path, shift=1).identity,
        model(write(tmp_path, 3)).identity,
        model(write(tmp_path, 2, SOURCE + "# edited")).identity,
        model(write(tmp_path, 2, SOURCE.replace("v1", "v2"))).identity,
    ]
    assert len(set(identities)) == 5
    assert model(write(tmp_path / "moved", 2)).identity == identities[0]
    assert model(write(tmp_path, 2, SOURCE.replace('"v1"', "None"))).identity is None


def test_a_package_may_import_relatively(tmp_path):
    write(tmp_path / "shop", 4, SOURCE.replace("import ", "from . import "))
    assert vector(model(tmp_path, "shop.embed:Made")) == [1, 4, 4]


def test_it_survives_pickling(tmp_path):
    assert vector(pickle.loads(pickle.dumps(model(write(tmp_path, 2), shift=5)))) == [1, 7, 2]


def test_dropout_is_off_and_torch_is_left_as_found(tmp_path):
    import torch

    source = """
import torch
network = torch.nn.Sequential(torch.nn.Linear(4, 64), torch.nn.Dropout(0.5)).bfloat16()
class Made:
    logit_scale = torch.nn.Parameter(torch.tensor([20.0]))
    def embed_images(self, images): return network(torch.ones(len(images), 4).bfloat16())
"""
    torch.set_num_threads(2)
    encoder = model(write(tmp_path, 0, source)).load("image")
    encoder.plan(1)
    np.testing.assert_array_equal(encoder.forward([None]), encoder.forward([None]))
    assert encoder.facts.logit_scale == 20
    assert torch.get_num_threads() == 2
    assert torch.is_grad_enabled()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def Made():\n    return 1 / 0", r"ZeroDivisionError.*\n  embed.py:2, in Made: return 1"),
        ("def Made(:", r"SyntaxError.*embed.py, line 1"),
        ("raise SystemExit(0)", "SystemExit"),
        ("def Mode(): ...", "did you mean 'Mode'"),
        ("def Made(): ...", "NoneType, which has no embed_images"),
        (SOURCE.replace('"v1"', "3"), "fingerprint .* must be a string"),
        (SOURCE.replace("late.VALUE", "late.NO"), r"embed_images of .*\n  embed.py:8"),
        (SOURCE.replace("in images]", "in images] * 2"), r"shape \(2, 3\) for 1 items"),
        (SOURCE.replace("return", "return {}; "), "returned a dict"),
        (SOURCE + "    logit_scale = -1", "positive"),
    ],
)
def test_a_fault_in_the_users_code_is_shown(tmp_path, source, message):
    with pytest.raises(ModelError, match=message):
        vector(model(write(tmp_path, 2, source)))


def test_a_missing_file_or_text_method_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"embed\.py does not exist"):
        model(tmp_path)
    with pytest.raises(ModelError, match="embeds only images"):
        Embedder("ours", model(write(tmp_path, 2)).spec).texts(["a"])


def test_the_example_in_the_docs_runs(tmp_path):
    page = (Path(__file__).parents[3] / "docs/models.md").read_text()
    (tmp_path / "embed.py").write_text(page.split("```python")[1].split("```")[0])
    encoder = model(tmp_path, "embed.py:make", size=4).load("image")
    assert encoder.forward([Image.new("RGB", (9, 9), (1, 2, 3))]).tolist() == [[2, 3, 4]]
