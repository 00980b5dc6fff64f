"""Times clipcheck and its peers in alternation, from the same files or strings."""

import json
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from harness.data.given import samples_of
from harness.embedding.embedder import Embedder
from harness.embedding.timing import Stopwatch
from harness.models.probe_inputs import least_cosine, probes


class Peers:
    """One process that holds the other libraries' models."""

    def __init__(self, python, folder, device="cpu", dtype="float32"):
        command = [python, Path(__file__).with_name("speed_peers.py"), folder, device, dtype]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(command, **pipes, stderr=self._log, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()
        self._log.close()

    def embed(self, peer, items, batch_size):
        """Items per second, and the vectors."""
        modality = "image" if isinstance(items[0], Path) else "text"
        with tempfile.TemporaryDirectory() as scratch:
            output = f"{scratch}/vectors.npy"
            request = [peer, modality, list(map(str, items)), batch_size, output]
            print(json.dumps(request), file=self._process.stdin, flush=True)
            if not (seconds := self._process.stdout.readline()):
                self._log.seek(0)
                raise SystemExit(f"{peer} failed:\n{self._log.read()[-3000:]}")
            return len(items) / float(seconds), np.load(output)

    def best_batch_size(self, peer, items, sizes):
        self.embed(peer, items[: sizes[0]], sizes[0])
        return max(sizes, key=lambda size: self.embed(peer, items[: max(sizes)], size)[0])


class Ours:
    def __init__(self, spec, items):
        items = samples_of(items) if isinstance(items[0], Path) else items
        embedder = Embedder("model", spec, cache=False)
        self.vectors = embedder.texts(items) if isinstance(items, list) else embedder.images(items)
        self.record = embedder.record()
        self.stopwatch = Stopwatch(embedder, items)

    def rate(self):
        self.stopwatch.round()
        return self.stopwatch.speeds[-1]


def race(peers, names, specs, items, sizes, rounds):
    """Print a row for each entrant; return the median rates, and each peer's best batch size.

    A ratio is to the quickest peer of the same round, and a cosine is to the first peer.
    """
    best = {name: peers.best_batch_size(name, items, sizes) for name in names}
    ours = {f"clipcheck {spec.precision}": Ours(spec, items) for spec in specs}
    vectors = {name: each.vectors for name, each in ours.items()}
    rates = {name: [] for name in [*names, *ours]}
    for _ in range(rounds):
        for name in names:
            rate, vectors[name] = peers.embed(name, items, best[name])
            rates[name].append(rate)
        for name, each in ours.items():
            rates[name].append(each.rate())
    rivals = [name for name in names if name != "transformers"]
    bar = np.max([rates[name] for name in rivals], axis=0)
    print(f"| Path | Items/s | Ratio to the faster of {' and '.join(rivals)} | Least cosine |")
    print("|---|---|---|---|")
    for name, measured in rates.items():
        record = name in ours and ours[name].record
        how = f"{record.precision}, {record.path}" if record else f"batches of {best[name]}"
        cosine = least_cosine(vectors[name], vectors[names[0]])
        print(
            f"| {name}: {how} | {median(measured):.1f} | {spread(measured / bar)} | {cosine:.6f} |"
        )
    return {name: median(measured) for name, measured in rates.items()}, best


def spread(ratios):
    return f"{median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"


def made_up_photos(folder, count, size=(640, 480)):
    """JPEG files that all differ."""
    folder.mkdir()
    scenes = [scene.resize(size, Image.Resampling.BICUBIC) for scene in probes("image", 32, 100)]
    files = [folder / f"{index}.jpg" for index in range(count)]
    for index, file in enumerate(files):
        scenes[index % 32].rotate(index // 32 * 0.7).save(file, quality=90)
    return files


def made_up_captions(count):
    texts = probes("text", 8)
    return [f"{texts[index % 8]} number {index}" for index in range(count)]
