"""What is particular to shards, COCO and the hub."""

import io
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import huggingface_hub
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.errors import ClipcheckError, DataError, Unavailable
from harness.storage.hashing import digest
from tests.data.making import let_stamps_settle, load, png, serving, tar_of, write

SHARD = tar_of({"a.png": 1, "a.cls": "1", "a.npy": "", "._a.png": "", "b.png": 2, "b.cls": "0"})


def test_the_layout_of_clip_benchmark(tmp_path):
    files = {
        "set/classnames.txt": "cat\r\ndog\r\nowl\r\n",
        "set/zeroshot_classification_templates.txt": "a photo of a {c}.\nart of {c}\n",
        "set/test/nshards.txt": "1\n",
        "set/test/0.tar": SHARD,
        "set/train/0.tar": tar_of({"c.png": 3, "c.cls": "2"}),
    }
    samples = load(write(tmp_path, files), shards="set")
    assert (samples.texts("label"), samples.classes) == (["dog", "cat"], ["cat", "dog", "owl"])
    assert samples.templates == ["a photo of a {}.", "art of {}"]
    assert samples.notes == ["Passed over 1 file of another kind in the shards: a.npy."]
    assert load(tmp_path, shards="set", split="train").texts("label") == ["owl"]


def test_retrieval_shards_have_a_caption_a_line(tmp_path):
    shard = tar_of({"a.jpg": 1, "a.txt": "one\ntwo\n"})
    samples = load(write(tmp_path, {"dataset_type.txt": "retrieval", "0.tar": shard}), shards=".")
    assert (samples.ids, samples.texts("caption")) == (["a", "a"], ["one", "two"])


@pytest.mark.parametrize("pattern", ["p-{08..09}.tar", "p-*.tar", "."])
def test_keys_that_repeat_across_shards(tmp_path, pattern):
    write(tmp_path, {f"p-0{n}.tar": tar_of({"a.png": n}) for n in (8, 9)})
    assert load(tmp_path, shards=pattern).ids == ["p-08.tar/a", "p-09.tar/a"]


@pytest.mark.parametrize(
    ("files", "shards", "message"),
    [
        ({"0.tar": SHARD[:2048]}, ".", "0.tar is not a whole tar file"),
        ({"0.tar": SHARD[:600]}, ".", "0.tar is not a whole tar file"),
        ({"0.tgz": tar_of({"a.png": 1}, "w:gz")[:-20]}, ".", "not a whole gzip file"),
        ({"0.tar": SHARD, "nshards.txt": "2"}, ".", "says 2 shards, but there are 1"),
        ({"0.tar": SHARD}, "{0..2}.tar", "missing: 1.tar, 2.tar"),
        ({"0.tar": SHARD, "classnames.txt": "cat"}, ".", "label '1' is not among its 1 class"),
        ({"0.tar": tar_of({"a.txt": "x"})}, ".", "0.tar/a has no image"),
        ({"0.tar": tar_of({"a.jpg": 1, "a.mask.png": 2})}, ".", "name one with `image`"),
        ({"a/0.tar": SHARD, "b/0.tar": SHARD}, ".", "no `split` 'test'; choose from 'a', 'b'"),
    ],
)
def test_faulty_shards(tmp_path, files, shards, message):
    with pytest.raises(DataError, match=message):
        load(write(tmp_path, files), shards=shards)


def test_coco(tmp_path):
    def coco(*annotations):
        images = [{"id": n, "file_name": f"{n}.jpg"} for n in (1, 2)]
        document = json.dumps({"images": images, "annotations": annotations})
        write(tmp_path, {"val/1.jpg": 1, "c.json": document})
        return load(tmp_path, folder="val", coco="../c.json")

    samples = coco({"image_id": 1, "caption": "a \n"}, {"image_id": 1, "caption": "b"})
    assert (samples.ids, samples.texts("caption")) == (["1.jpg"] * 2, ["a", "b"])
    assert samples.notes == ["Passed over 1 image with no caption: 2.jpg."]
    with pytest.raises(DataError, match="images that it does not list: 7"):
        coco({"image_id": 7, "caption": "a"})
    with pytest.raises(DataError, match="not a COCO captions file"):
        coco({"image_id": 1, "bbox": [0, 0, 1, 1]})


def test_a_local_hub_dataset_is_loaded_again_only_when_it_changes(tmp_path, monkeypatch):
    library = pytest.importorskip("datasets")
    monkeypatch.setattr(library.config, "HF_HUB_OFFLINE", True)
    for seed in (2, 3):
        write(tmp_path, {"test/cat/a.png": 1, "test/dog/a.png": seed})
        let_stamps_settle()
        samples = load(tmp_path, hub=".")
        assert samples.digests == [digest(png(1)), digest(png(seed))]
    assert (samples.ids, samples.classes) == (["test/cat/a.png", "test/dog/a.png"], ["cat", "dog"])
    with pytest.raises(DataError, match="did you mean 'test'"):
        load(tmp_path, hub=".", split="tests")
    monkeypatch.setitem(sys.modules, "datasets", None)
    assert load(tmp_path, hub=".").digests == samples.digests
    with pytest.raises(ClipcheckError, match=r"pip install 'clipcheck\[hub\]'"):
        load(tmp_path, hub=".", split="train")


def test_an_optional_hub_dataset_that_is_not_there(tmp_path, monkeypatch):
    pytest.importorskip("datasets")
    with serving({}) as (url, _):
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", url)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        with pytest.raises(Unavailable, match="cannot fetch owner/set: the hub answered 404"):
            load(tmp_path, hub="owner/set", optional=True)


def hub_routes(files):
    """As much of the hub's API as `datasets` needs for one repository, owner/set."""
    commit = "a" * 40
    info = {"id": "owner/set", "sha": commit, "siblings": [{"rfilename": name} for name in files]}
    entries = [
        {"type": "file", "path": name, "size": len(content), "oid": digest(content)}
        for name, content in files.items()
    ]

    def file(content):
        def answer(request):
            request.start(len(content), **{"ETag": digest(content), "X-Repo-Commit": commit})
            request.wfile.write(content if request.command == "GET" else b"")

        return answer

    def no_such_file(request):
        request.start(0, 404, **{"X-Error-Code": "EntryNotFound"})

    api = "/api/datasets/owner/set"
    routes = defaultdict(lambda: no_such_file, {api: json.dumps(info).encode()})
    for revision in ("main", commit):
        routes[f"{api}/revision/{revision}"] = routes[api]
        routes[f"{api}/tree/{revision}"] = json.dumps(entries).encode()
        for name, content in files.items():
            routes[f"/datasets/owner/set/resolve/{revision}/{name}"] = file(content)
    return routes


def test_only_the_wanted_split_is_fetched_from_a_hub(tmp_path, monkeypatch):
    pytest.importorskip("datasets")
    files = {}
    for seed, split in enumerate(["train", "test"]):
        saved = io.BytesIO()
        pq.write_table(pa.table({"image": [png(seed)], "label": [split]}), saved)
        files[f"{split}-00000-of-00001.parquet"] = saved.getvalue()
    code = "from tests.data.making import load; print(*load('.', hub='owner/set').digests)"
    with serving(hub_routes(files)) as (url, requests):
        environment = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"}
        command, root = [sys.executable, "-c", code], Path(__file__).parents[2]
        printed = subprocess.check_output(
            command, cwd=root, env=os.environ | environment, text=True
        )
    assert printed.split() == [digest(png(1))]
    assert not [request.path for request in requests if "train-" in request.path]
    monkeypatch.setitem(sys.modules, "datasets", None)
    assert load(tmp_path, hub="owner/set").texts("label") == ["test"]
