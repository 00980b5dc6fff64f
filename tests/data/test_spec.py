import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from harness.data.spec import DatasetSpec


def spec(given):
    return DatasetSpec.model_validate(given, context={"folder": "/suites"})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "a dataset needs `folder`"),
        ("photos", "write a mapping"),
        ("builtin:photo", "did you mean 'builtin:photos'"),
        ({"table": "t.csv", "coco": "c.json"}, "`table` and `coco` are different sources"),
        ({"from": "a", "folder": "b"}, "`folder` does nothing beside `from`"),
        ({"folder": "a", "columns": ["x"]}, "it goes with `table`"),
        ({"folder": "a", "split": "test"}, "it goes with `hub` or `shards`"),
        ({"folder": "a", "optional": "true"}, "there is no `download`"),
        ({"table": "t.csv", "sheet": "a"}, "goes with an xlsx table"),
        ({"table": "t.json", "columns": ["a"]}, "names its own"),
        ({"table": "t.csv", "columns": ["a", "A"]}, "given twice"),
        ({"table": "t.csv", "encoding": "klingon"}, "is no encoding"),
        ({"table": "t.csv", "image": "{}.jpg"}, "name a column between the braces"),
        ({"table": "https://example.org/t.csv"}, "not a URL"),
        ({"download": "file:///a.zip"}, "http or https"),
        ({"download": "https://example.org/a.zip", "folder": "../b"}, "inside the archive"),
        ({"items": [{"label": "a"}]}, "item 1 has no `image`"),
        ({"folder": "a", "limit": "0"}, "greater than 0"),
        ({"folder": "a", "extremes": {"by": "p", "n": 1, "labels": ["x", "x"]}}, "given twice"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(ValidationError, match=message):
        spec(given)


def test_paths_are_relative_to_the_suite():
    assert spec({"folder": "a\\b"}).folder == Path("/suites/a/b")
    assert spec({"table": "t.csv"}).folder == Path("/suites")
    assert spec({"hub": "./set"}).hub == "/suites/set"
    assert spec({"hub": "owner/set"}).hub == "owner/set"


def test_an_embedded_set_is_no_parent():
    assert spec({"from": "builtin:fashion"}) == spec("builtin:fashion")
    assert spec("builtin:fashion").parent is None
    assert spec({"from": "other"}).parent == "other"


def test_another_folder_skips_the_download(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fetched = spec({"download": "https://example.org/a.zip", "table": "t.csv", "optional": True})
    local = fetched.with_folder("here")
    assert (local.folder, local.table) == (tmp_path / "here", "t.csv")
    assert (local.download, local.optional) == (None, False)


def test_importing_it_is_light():
    heavy = "{'pandas', 'PIL', 'requests'}"
    code = f"import sys, harness.data.spec; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
