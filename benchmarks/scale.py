"""Time and peak memory of whole `clipcheck run`s on large datasets.

python benchmarks/scale.py targets WORK    # a million samples; needs 4 GB of disk
python benchmarks/scale.py kinds WORK      # every kind at 100,000 samples
python benchmarks/scale.py interfaces WORK # every kind by pytest, the command and Python
python benchmarks/scale.py agreement WORK  # serial, -n 2 and Ray, on SigLIP

Data and vectors stay in the folder WORK, so a second run starts at once. Vectors are cached
before a run is timed; fits and figures are not.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import scale_model
import shop_model
import yaml

Keys = dict[str, Any]
MILLION = 1_000_000
MODEL = f"{Path(scale_model.__file__).absolute()}:Model"
SHOP = f"{Path(shop_model.__file__).absolute()}:Model"
COMMAND = ("-m", "harness", "run")
INTERFACES = {
    "pytest": (
        "-m",
        "pytest",
        "-c",
        os.devnull,
        "--rootdir=.",
        "-o",
        "clipcheck_suites=suite.yaml",
    ),
    "command": COMMAND,
    "Python": ("-c", "import harness, sys; assert harness.run_suite(sys.argv[1]).verdict.passed"),
}
SIDES = {"positive": "side 1", "prompts": {"side 0": ["side 0"], "side 1": ["side 1"]}}
OPTIONS: dict[str, Keys] = {
    "search": {"queries": "queries"},
    "prompt_gap": SIDES | {"data": "sides"},
    "centroid_gap": SIDES | {"data": "sides"},
    "score": {"prompts": {"high": ["label 9"], "low": ["label 0"]}, "target": "price"},
    "pca_sweep": {"data": "sides"},
    "data_efficiency": {"data": "sides"},
    "regression": {"target": "price"},
    "robustness": {"perturbations": ["noise"], "strengths": [3]},
    "parity": {"reference": "twin"},
}


@dataclass
class Run:
    seconds: float
    gigabytes: float
    cases: list[Keys]

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def run(suite: Keys, *options: str, program: tuple[str, ...] = COMMAND) -> Run:
    Path("suite.yaml").write_text(yaml.safe_dump(suite))
    start = time.perf_counter()
    with Path("output.txt").open("w") as output:
        command = [sys.executable, *program, "suite.yaml", *options]
        child = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, used = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise RuntimeError(Path("output.txt").read_text())
    cases = json.loads(Path("results/latest/report.json").read_text())["cases"]
    return Run(seconds, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, cases)


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In another process, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def prepare(count: int, captions: int) -> None:
    from harness.data.load import Datasets
    from harness.data.spec import DatasetSpec
    from harness.embedding.embedder import Embedder
    from harness.models.spec import ModelSpec
    from harness.storage.hashing import source_digest

    table, done = Path(f"{count}.parquet"), Path(f"cache/{count}-{captions}.done")
    if not table.exists():
        scale_model.write_table(table, count)
    code = source_digest("data/images.py", "embedding", "models")
    if not done.exists() or done.read_text() != code:
        samples = Datasets({"data": DatasetSpec(table=table.name)}).load("data")
        embedder = Embedder("synthetic", ModelSpec(factory=MODEL), progress=sys.stderr)
        embedder.images(samples)
        embedder.texts(samples.texts("caption")[:captions])
        done.write_text(code)
    forget_fits()


def forget_fits() -> None:
    (file,) = Path("cache").glob("*.sqlite")
    with closing(sqlite3.connect(file)) as cache, cache:
        cache.execute("DELETE FROM entries WHERE section IN ('fits', 'figures')")


def suite_of(kind: str, data: Keys, queries: int = 1000, model: str = MODEL) -> Keys:
    datasets = {
        "data": data,
        "sides": data | {"label": "side"},
        "queries": data | {"limit": queries},
    }
    return {
        "models": {"synthetic": model} | ({"twin": model} if kind == "parity" else {}),
        "datasets": datasets,
        "experiments": {kind: {"kind": kind, "data": "data"} | OPTIONS.get(kind, {})},
    }


def bare_products(queries: int, gallery: int) -> float:
    """Seconds for the products alone, from a fifth of them, in blocks that suit the processor."""
    import numpy as np

    a, b = np.random.default_rng(0).random((2, 4000, scale_model.DIMENSION), np.float32)
    scores = a @ b.T
    blocks = queries * gallery // scores.size
    start = time.perf_counter()
    for _ in range(blocks // 5):
        np.matmul(a, b.T, out=scores)
    return (time.perf_counter() - start) * blocks / (blocks // 5)


def zero_shot() -> str:
    apart(prepare, MILLION, 10_000)
    suite = suite_of("zero_shot", {"table": f"{MILLION}.parquet", "label": "fine"})
    return f"1,000,000 samples, 1,000 classes: {run(suite)}"


def search() -> str:
    apart(prepare, MILLION, 10_000)
    result = run(suite_of("search", {"table": f"{MILLION}.parquet"}, queries=10_000))
    bare = apart(bare_products, 10_000, MILLION)
    ratio = f"{result.seconds / bare:.2f} times the bare products' {bare:.1f} s"
    return f"10,000 queries, 1,000,000 samples: {result}; {ratio}"


def similarity_matrix() -> str:
    apart(prepare, 50_000, 50_000)
    return f"50,000 pairs: {run(suite_of('similarity_matrix', {'table': '50000.parquet'}))}"


def rerun() -> str:
    if not Path("files").exists():
        scale_model.write_folder(Path("files"), 100_000)
    suite, file = suite_of("zero_shot", {"folder": "files"}), Path("files/label 0/0.png")
    del suite["datasets"]["sides"]
    file.write_bytes(scale_model.png(0))
    before = run(suite).cases[0]["metrics"]
    unchanged = run(suite)
    stamps = file.stat()
    file.write_bytes(scale_model.png(MILLION + 1))  # of another class, and of the same size
    os.utime(file, ns=(stamps.st_atime_ns, stamps.st_mtime_ns))
    changed = run(suite)
    noticed = unchanged.cases[0]["metrics"] == before != changed.cases[0]["metrics"]
    return f"100,000 files: {unchanged}; with one changed: {changed}, noticed: {noticed}"


def targets(only: list[str]) -> None:
    for target in (zero_shot, search, similarity_matrix, rerun):
        if not only or target.__name__ in only:
            print(f"{target.__name__}, {target()}", flush=True)


def kind_names() -> list[str]:
    from harness.experiments.registry import BUILT_IN

    return list(BUILT_IN)


def kinds(only: list[str], sizes: list[int]) -> None:
    print("| Kind |", " | ".join(f"{size:,}" for size in sizes), "|")
    for kind in only or apart(kind_names):
        cells = []
        for size in sizes:
            apart(prepare, size, size)
            try:
                cells.append(str(run(suite_of(kind, {"table": f"{size}.parquet"}))))
            except RuntimeError as error:
                cells.append("refused")
                print(str(error)[-1500:], file=sys.stderr)
        print(f"| `{kind}` |", " | ".join(cells), "|", flush=True)


def interfaces(only: list[str], sizes: list[int]) -> None:
    print(f"| Kind | For each of {sizes} samples: {', '.join(INTERFACES)}, and again by command |")
    for kind in only or apart(kind_names):
        cells = []
        for size in sizes:
            if not Path(f"shop{size}").exists():
                shop_model.write_shop(Path(f"shop{size}"), size)
            data = {"folder": f"shop{size}", "table": "table.csv"}
            suite = suite_of(kind, data, model=SHOP)
            run(suite)
            for program in INTERFACES.values():
                forget_fits()
                cells.append(run(suite, program=program).seconds)
            cells.append(run(suite).seconds)
        print(f"| `{kind}` |", " | ".join(f"{seconds:.1f}" for seconds in cells), "|", flush=True)


def agreement() -> None:
    suite = {
        "models": {"siglip": "google/siglip-base-patch16-224"},
        "datasets": {"all": "builtin:fashion", "few": {"from": "all", "per_label": 6}},
        "experiments": {kind: {"kind": kind, "data": "few"} for kind in ("zero_shot", "pca_sweep")},
    }
    serial: dict[tuple[str, str], float] = {}
    for options in ([], ["-n", "2"], ["--ray", "local"]):
        shutil.rmtree("agreement", ignore_errors=True)
        os.environ["CLIPCHECK_CACHE"] = str(Path("agreement").absolute())
        result = run(suite, *options)
        values = {
            (case["experiment"], name): metric["value"]
            for case in result.cases
            for name, metric in case["metrics"].items()
        }
        serial = serial or values
        gap = max(abs(values[key] - value) for key, value in serial.items())
        how = " ".join(options) or "serial"
        print(f"{how}: {result.seconds:.1f} s; {len(values)} metrics within {gap:.1e} of serial")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("part", choices=["targets", "kinds", "interfaces", "agreement"])
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", default=[], help="these targets or kinds")
    parser.add_argument("--sizes", nargs="+", type=int)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    os.chdir(options.work)
    os.environ["CLIPCHECK_CACHE"] = str(Path("cache").absolute())
    if options.part == "targets":
        targets(options.only)
    elif options.part == "kinds":
        kinds(options.only, options.sizes or [100_000])
    elif options.part == "interfaces":
        interfaces(options.only, options.sizes or [150, 15_000])
    else:
        agreement()


if __name__ == "__main__":
    main()
