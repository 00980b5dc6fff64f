"""Small images, tars and datasets for the tests."""

import io
import tarfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

from harness.data.load import Datasets
from harness.data.spec import DatasetSpec


def encoded(image, format="PNG", **options):
    saved = io.BytesIO()
    image.save(saved, format, **options)
    return saved.getvalue()


def noise(seed, size=(8, 6)):
    width, height = size
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)
    return Image.fromarray(pixels)


def png(seed):
    return encoded(noise(seed))


def write(folder, files):
    """`files` maps a path to its bytes, its text, or the seed of an image."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_as_bytes(content))
    return folder


def _as_bytes(content):
    if isinstance(content, int):
        return png(content)
    return content.encode() if isinstance(content, str) else content


def tar_of(files, mode="w"):
    saved = io.BytesIO()
    with tarfile.open(fileobj=saved, mode=mode) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(_as_bytes(content))
            tar.addfile(member, io.BytesIO(_as_bytes(content)))
    return saved.getvalue()


def datasets(home, **specs):
    context = {"folder": home}
    return Datasets({k: DatasetSpec.model_validate(v, context=context) for k, v in specs.items()})


def load(home, **keys):
    return datasets(home, d=keys or {"folder": "."}).load("d")


def let_stamps_settle():
    """Until files just written are old enough for their hashes to be remembered."""
    time.sleep(0.07)


@contextmanager
def serving(routes):
    """A loopback server. A route is bytes, or a function of the handler. Yields (URL, requests)."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self)
            route = None
            with suppress(KeyError):
                route = routes[self.path.partition("?")[0]]
            with suppress(ConnectionError):
                if route is None:
                    self.send_error(404)
                elif callable(route):
                    route(self)
                else:
                    self.start(len(route))
                    self.wfile.write(route)

        do_HEAD = do_POST = do_GET

        def start(self, length, status=200, **headers):
            self.send_response(status)
            for name, value in {"Content-Length": str(length), **headers}.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def items(*names):
    return [{"image": str(name)} for name in names]
