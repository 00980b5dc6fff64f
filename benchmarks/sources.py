"""Time each dataset source: python benchmarks/sources.py [--sizes N ...] [--only SOURCE ...]

Each figure comes from a fresh process, after imports: a load on an empty cache, a second load,
and then reading every image's bytes in order.
"""

import argparse
import importlib
import io
import json
import multiprocessing
import os
import re
import shutil
import tarfile
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from harness.data.load import Datasets
from harness.data.spec import DatasetSpec
from harness.storage.machine import hardware

TABLES = ("csv", "xlsx", "json", "jsonl")
SOURCES = ("folder", *TABLES, "items", "coco", "parquet", "shards", "hub", "download", "urls")


def sample_table(size: int) -> pd.DataFrame:
    saved = io.BytesIO()
    Image.new("RGB", (8, 8)).save(saved, "PNG")
    return pd.DataFrame(
        {
            "image": [f"photos/class{row % 10}/{row}.png" for row in range(size)],
            "label": [f"class{row % 10}" for row in range(size)],
            "caption": [f"photo number {row}" for row in range(size)],
            # Decoders ignore what follows the image, and it makes each file different.
            "content": [saved.getvalue() + b"%d" % row for row in range(size)],
        }
    )


def write_source(source: str, samples: pd.DataFrame, home: Path, url: str) -> dict[str, Any]:
    """Returns the dataset's keys."""
    table = samples.drop(columns="content")
    if source not in ("parquet", "shards") and not (home / "photos").exists():
        for path, content in zip(samples["image"], samples["content"], strict=True):
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_bytes(content)
    path = home / f"table.{source}"
    match source:
        case "folder":
            return {"folder": "photos"}
        case "hub":
            return {"hub": "photos"}
        case "items":
            return {"items": table.to_dict("records")}
        case "download":
            shutil.make_archive(str(home / "photos"), "zip", home / "photos")
            return {"download": f"{url}/photos.zip"}
        case "urls":
            return {"items": [{"image": f"{url}/{image}"} for image in table["image"]]}
        case "shards":
            with tarfile.open(path, "w") as tar:
                for row, content in enumerate(samples["content"]):
                    for ending, data in {"png": content, "cls": b"%d" % (row % 10)}.items():
                        member = tarfile.TarInfo(f"{row}.{ending}")
                        member.size = len(data)
                        tar.addfile(member, io.BytesIO(data))
            return {"shards": path.name}
        case "coco":
            images = [{"id": n, "file_name": name} for n, name in enumerate(table["image"])]
            texts = [{"image_id": n, "caption": text} for n, text in enumerate(table["caption"])]
            path.write_text(json.dumps({"images": images, "annotations": texts}))
            return {"coco": path.name}
        case "parquet":
            table.assign(image=samples["content"]).to_parquet(path)
        case "csv":
            table.to_csv(path, index=False)
        case "xlsx":
            table.to_excel(path, index=False)
        case _:
            table.to_json(path, orient="records", lines=source == "jsonl")
    return {"table": path.name}


def measure(keys: dict[str, Any], home: Path, imports: list[str]) -> tuple[float, float, float]:
    """Seconds to load, seconds to read, and the peak memory in MB where Linux gives it."""
    for module in imports:
        importlib.import_module(module)
    start = time.perf_counter()
    samples = Datasets({"d": DatasetSpec.model_validate(keys, context={"folder": home})}).load("d")
    loaded = time.perf_counter()
    for image in samples.images:
        image.read()
    read = time.perf_counter()
    status = Path("/proc/self/status")
    peak = re.findall(r"VmHWM:\s+(\d+)", status.read_text()) if status.exists() else ["nan"]
    return loaded - start, read - loaded, float(peak[0]) / 1024


def in_fresh_process(*arguments: Any) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serving(folder: str) -> Iterator[str]:
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000])
    parser.add_argument("--only", nargs="+", choices=SOURCES, default=SOURCES)
    options = parser.parse_args()
    os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1")
    print(hardware())
    print(f"{'source':10}{'samples':>10}{'cold s':>9}{'warm s':>9}{'read s':>9}{'warm MB':>9}")
    for size in options.sizes:
        samples = sample_table(size)
        with tempfile.TemporaryDirectory() as home, serving(home) as url:
            for source in options.only:
                keys = write_source(source, samples, Path(home), url)
                os.environ["CLIPCHECK_CACHE"] = f"{home}/cache-{source}"
                time.sleep(0.1)  # The hash of a file written this instant is not remembered.
                imports = {"hub": ["datasets"], "xlsx": ["openpyxl"]}.get(source, [])
                cold, _, _ = in_fresh_process(keys, Path(home), imports)
                warm, read, peak = in_fresh_process(
                    keys, Path(home), [] if source == "hub" else imports
                )
                print(f"{source:10}{size:>10,}{cold:9.2f}{warm:9.2f}{read:9.2f}{peak:9.0f}")


if __name__ == "__main__":
    main()
