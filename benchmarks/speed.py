"""Times clipcheck beside MTEB, sentence-transformers and stock transformers, on the CPU.

    make bench ARGS="images texts cold warm memory --houses FOLDER"

FOLDER holds the Houses dataset's bedrooms and HousesInfo.txt. Its first 100 photos are left out of
the races, since the kernels were tuned on them. Without it, made-up JPEG files stand in.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.speed_race import Peers, made_up_captions, made_up_photos, race, spread
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from harness.models.tuned.kernels import Dense, PackedLinear, TorchLinear
from harness.storage.machine import hardware

MODEL = "google/siglip-base-patch16-224"
PEERS = ["transformers", "sentence-transformers", "MTEB"]
WIDTH, TOKENS = 768, {"images": 196, "texts": 64}
FULL_BLOCKS = {"images": 12, "texts": 11}  # a text's last block is computed for one token only
PARTS = ["images", "texts", "cold", "warm", "memory"]
SUITE = """
models:
  siglip: {{id: {model}, device: cpu, precision: {precision}}}
datasets:
  photos: {{folder: photos}}
experiments:
  rooms:
    kind: zero_shot
    data: photos
    classes: {{0: bedroom, 1: kitchen}}
"""


def best_product_rate():
    """fp32 operations per second on all cores, by the better of torch's two kernels."""
    dense, rows = Dense(torch.rand(2304, WIDTH), torch.rand(2304)), torch.rand(2048, WIDTH)
    kernels = [TorchLinear(dense, torch.float32, torch.device("cpu"))]
    kernels += [PackedLinear(dense, torch.float32)] if torch.backends.mkldnn.is_available() else []
    least = min(timed(kernel, rows) for kernel in kernels * 20)
    return 2 * len(rows) * dense.weight.numel() / least


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


class Bench:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.folder = resolve(ModelSpec(id=MODEL)).checkpoint.folder
        self.peer = options.peer, options.peer_batch_size
        if options.houses:
            self.photos = [options.houses.absolute() / f"{n}_bedroom.jpg" for n in range(101, 536)]
        else:
            self.photos = made_up_photos(scratch / "made-up", 435)

    def images(self):
        rates, sizes = self._race("images", self.photos[:48], (4, 8, 16, 32))
        name = max(PEERS[1:], key=rates.get)
        self.peer = name, sizes[name]

    def texts(self):
        self._race("texts", made_up_captions(96), (8, 32, 64))

    def cold(self):
        photos, ratios = self.photos[100:300], []
        suite = self._suite(photos, "fp32")
        for _ in range(2):
            theirs, (ours, _) = self._peer_script(photos), self._run(suite, self._new_folder())
            print(
                f"200 photos, empty cache: {ours:.1f} s; a script on {self.peer[0]}: {theirs:.1f} s"
            )
            ratios.append(theirs / ours)
        print(spread(ratios))

    def warm(self):
        suite, cache = (
            self.options.suite or self._suite(self.photos[:300], "fp32"),
            self._new_folder(),
        )
        self._run(suite, cache)
        theirs = self._peer_script(self.photos[:300])
        ours = [self._run(suite, cache)[0] for _ in range(3)]
        reruns = ", ".join(f"{each:.2f}" for each in ours)
        print(f"Reruns: {reruns} s; a script on {self.peer[0]}, 300 photos: {theirs:.1f} s")
        print(spread([theirs / each for each in ours]))

    def memory(self):
        for count, precision in ((535, "fp32"), (535, "fast"), (5000, "fast")):
            photos = [self.photos[index % len(self.photos)] for index in range(count)]
            seconds, peak = self._run(self._suite(photos, precision), self._new_folder())
            print(f"{count:,} photos, {precision}: {peak:,.0f} MB at most, {seconds:.0f} s")

    def _race(self, part, items, sizes):
        specs = [
            ModelSpec(id=MODEL, device="cpu", precision=each) for each in self.options.precisions
        ]
        with Peers(self.options.peers_python, self.folder) as peers:
            rates, best = race(peers, PEERS, specs, items, sizes, self.options.rounds)
        tokens, limit = TOKENS[part], best_product_rate()
        operations = FULL_BLOCKS[part] * tokens * (24 * WIDTH**2 + 4 * tokens * WIDTH)
        share = rates.get("clipcheck fp32", 0) * operations / limit
        print(f"\nfp32 reaches {share:.0%} of the best matrix product, {limit / 1e9:.0f} GFLOP/s")
        return rates, best

    def _new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def _suite(self, photos, precision):
        folder = self._new_folder()
        for index, photo in enumerate(photos):
            copy = folder / f"photos/{index % 2}/{index}.jpg"
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(photo.read_bytes() + b"%d" % index)  # so that no two are one image
        (folder / "speed.yaml").write_text(SUITE.format(model=MODEL, precision=precision))
        return folder / "speed.yaml"

    def _run(self, suite, cache):
        """The seconds and the peak megabytes of one `clipcheck run`."""
        command = [Path(sys.executable).with_name("clipcheck"), "run", suite.absolute()]
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            environment = os.environ | {"CLIPCHECK_CACHE": str(cache)}
            process = subprocess.Popen(command, cwd=cache, env=environment, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                log.seek(0)
                sys.exit(log.read())
        return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)

    def _peer_script(self, photos):
        start = time.perf_counter()
        with Peers(self.options.peers_python, self.folder) as peers:
            peers.embed(self.peer[0], photos, self.peer[1])
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS[:2], help=", ".join(PARTS))
    parser.add_argument("--houses", type=Path)
    parser.add_argument("--suite", type=Path, help="the suite that `warm` reruns")
    parser.add_argument("--precisions", nargs="+", default=["fp32", "fast"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers-python", default=".venv-peers/bin/python")
    parser.add_argument("--peer", choices=PEERS, default=PEERS[1], help="unless `images` finds it")
    parser.add_argument("--peer-batch-size", type=int, default=8)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    print(
        hardware(), f"torch {torch.__version__}", torch.backends.cpu.get_cpu_capability(), sep="; "
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLIPCHECK_CACHE"] = f"{scratch}/cache"
        bench = Bench(options, Path(scratch))
        for part in options.parts:
            print(f"\n## {part}\n", flush=True)
            getattr(bench, part)()


if __name__ == "__main__":
    main()
