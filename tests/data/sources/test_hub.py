import io
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import huggingface_hub
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.errors import ClipcheckError, DataError, Unavailable
from harness.storage.hashing import digest
from tests.data.making import let_stamps_settle, load, png, serving, write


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
        command, root = [sys.executable, "-c", code], Path(__file__).parents[3]
        printed = subprocess.check_output(
            command, cwd=root, env=os.environ | environment, text=True
        )
    assert printed.split() == [digest(png(1))]
    assert not [request.path for request in requests if "train-" in request.path]
    monkeypatch.setitem(sys.modules, "datasets", None)
    assert load(tmp_path, hub="owner/set").texts("label") == ["test"]


@pytest.mark.parametrize("fault", ["silent listing", "refused file"])
def test_an_optional_dataset_is_skipped_wherever_its_fetch_fails(tmp_path, fault):
    pytest.importorskip("datasets")
    routes = hub_routes({"test.parquet": b"never sent"})
    for path in list(routes):
        if fault == "silent listing" and "/tree/" in path:
            routes[path] = lambda request: time.sleep(3)
        elif fault == "refused file" and "/resolve/" in path:
            routes[path] = lambda request: request.start(0, 403)
    code = (
        "from tests.data.making import load; from harness.storage import downloads;"
        "import time; time.sleep = lambda _: None;"  # The library backs off between its tries.
        "downloads.STALL_SECONDS = 0.5; load('.', hub='owner/set', optional=True)"
    )
    with serving(routes) as (url, _):
        environment = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0"}
        command, root = [sys.executable, "-c", code], Path(__file__).parents[3]
        ended = subprocess.run(command, cwd=root, env=os.environ | environment, capture_output=True)
    reason = "did not answer in time" if fault == "silent listing" else "answered 403"
    last = ended.stderr.decode().splitlines()[-1]
    assert f"Unavailable: dataset 'd': cannot fetch owner/set: the hub {reason}" in last
