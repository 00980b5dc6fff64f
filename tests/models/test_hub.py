"""Through the real huggingface_hub, against a hub on the loopback interface."""

import hashlib
import json
import pickle
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

from harness.errors import DownloadError, ModelError, Unavailable
from harness.models import hub
from harness.models.registry import resolve
from harness.models.spec import ModelSpec

FIRST, SECOND = "a" * 40, "b" * 40
NEEDED = {"config.json": b'{"model_type": "clip"}', "model.safetensors": b"weights"}
OTHER = ["pytorch_model.bin", "tf_model.h5", "flax_model.msgpack", "onnx/model.onnx", "README.md"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        if server.silent and server.silent in self.path:
            server.ended.wait()
            return
        commit = next((each for each in (FIRST, SECOND) if each in self.path), server.main)
        if self.path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in server.files]
            body = json.dumps({"id": "owner/name", "sha": commit, "siblings": siblings}).encode()
        else:
            body = server.files[self.path.split(f"{commit}/")[1]]
        busy = server.busy.pop((self.command, self.path.rpartition("/")[2]), None)
        body = b"{}" if busy else body
        self.send_response(busy or server.status)
        self.send_header("X-Error-Code", server.code)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files = NEEDED | dict.fromkeys(OTHER, b"other")
    server.requests, server.status, server.silent, server.main = [], 200, "", FIRST
    server.busy, server.code = {}, ""
    server.ended, server.cache = threading.Event(), tmp_path / "hub"
    url = f"http://127.0.0.1:{server.server_port}"
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(server.cache))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.ended.set()
    server.shutdown()
    server.server_close()


def found(**options):
    return resolve(ModelSpec(id="owner/name", **options))


def test_only_what_is_needed_is_downloaded_and_only_once(server):
    first = found()
    assert first.revision == FIRST
    assert hub.files_in(first.checkpoint.folder) == sorted(NEEDED)
    server.requests.clear()
    server.main = SECOND
    assert found().identity == first.identity
    assert server.requests == []
    assert found(revision=SECOND).identity != first.identity


def test_a_snapshot_without_its_weights_is_completed(server):
    huggingface_hub.hf_hub_download("owner/name", "config.json", revision=FIRST)
    server.status = 403
    with pytest.raises(DownloadError):
        found(revision=FIRST)
    server.status = 200
    assert hub.files_in(found(revision=FIRST).checkpoint.folder) == sorted(NEEDED)


def test_another_tools_snapshot_serves_offline_but_hides_no_head_online(server, monkeypatch):
    server.files["modules.json"] = b"[]"
    for name in NEEDED:
        huggingface_hub.hf_hub_download("owner/name", name, revision=FIRST)
    with monkeypatch.context() as offline:
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        assert found(revision=FIRST).revision == FIRST
        with pytest.raises(DownloadError, match="HF_HUB_OFFLINE"):
            found(revision=SECOND)
    with pytest.raises(ModelError, match=r"modules\.json"):
        found(revision=FIRST, backend="transformers")


def test_another_machine_fetches_the_same_commit(server):
    sent = pickle.dumps(found())
    shutil.rmtree(server.cache)
    server.main = SECOND
    folder = pickle.loads(sent).checkpoint.folder
    assert (folder.name, hub.files_in(folder)) == (FIRST, sorted(NEEDED))


@pytest.mark.parametrize("status", [401, 403, 404, 500])
def test_a_refusal_is_an_error_or_a_skip(server, status):
    server.status = status
    with pytest.raises(DownloadError, match=f"owner/name: the hub answered {status}"):
        found()
    with pytest.raises(Unavailable):
        found(optional=True)


@pytest.mark.parametrize("silent", ["/api/", "model.safetensors"])
def test_a_silent_hub_is_given_up_on_and_leaves_no_model(server, monkeypatch, silent):
    monkeypatch.setattr(hub, "TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2)
    server.silent = silent
    with pytest.raises(DownloadError, match="did not answer in time"):
        found()
    server.silent = ""
    assert hub.files_in(found().checkpoint.folder) == sorted(NEEDED)


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_moment_of_the_hub_is_waited_out(server, status):
    server.busy["HEAD", "model.safetensors"] = status
    assert hub.files_in(found().checkpoint.folder) == sorted(NEEDED)


def test_a_failed_download_never_leaves_a_model_without_its_head(server):
    server.files["modules.json"] = b"[]"
    for name in NEEDED:
        huggingface_hub.hf_hub_download("owner/name", name, revision=FIRST)
    server.busy["GET", "modules.json"] = 503
    with pytest.raises(DownloadError, match="503"):
        found(revision=FIRST)


def test_a_short_commit_is_asked_for_once(server):
    assert found(revision=FIRST[:7]).revision == FIRST
    server.requests.clear()
    assert (found(revision=FIRST[:7]).revision, server.requests) == (FIRST, [])


def test_a_gated_model_says_so(server):
    server.status, server.code = 403, "GatedRepo"
    with pytest.raises(DownloadError, match="accept its terms"):
        found()
