"""A small project for tests: photos, a table, a model with chosen vectors, and a suite."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from PIL import Image

from harness import Settings, run_suite
from harness.cli import main

TOY = "table_model.py:TableModel"
GOOD = {"kind": "zero_shot", "expect": {"top1": {"min": 0.5}}}
BAD = {"kind": "zero_shot", "expect": {"top1": {"min": 0.99}}}
QUIET = ["-p", "no:hypothesispytest", "-p", "no:anyio"]


def unit(vectors):
    vectors = np.asarray(vectors, dtype=float)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def model(**args):
    return {"factory": "../table_model.py:TableModel", "args": args}


class World:
    def __init__(self, folder):
        self.folder, self.suite = folder, Path("suites/shop.yaml")
        (folder / "suites").mkdir()
        (folder / "photos").mkdir()
        shutil.copy(Path(__file__).with_name("table_model.py"), folder)

    def vectors(self, images, texts=None, table="vectors.json"):
        self.images = unit(images)
        self.texts = {text: unit(vector) for text, vector in (texts or {}).items()}
        listed = {text: vector.tolist() for text, vector in self.texts.items()}
        Path(table).write_text(json.dumps({"images": self.images.tolist(), "texts": listed}))

    def table(self, numbers, name="table.csv", sizes=None, **columns):
        """Row i is the file i.png, or the given `image`, and shows image `numbers[i]`."""
        files = columns.pop("image", [f"{row}.png" for row in range(len(numbers))])
        for row, (file, number) in enumerate(zip(files, numbers, strict=True)):
            size = sizes[row] if sizes else (2, 2)
            Image.new("RGB", size, tuple(int(number).to_bytes(3))).save(f"photos/{file}")
        pd.DataFrame({"image": files, **columns}).to_csv(f"photos/{name}", index=False)

    def shop(self, count=60, classes=("boot", "coat", "hat"), noise=1.0, dimension=16):
        """Noisy classes, each image with a caption, a wrong caption and a price."""
        random = np.random.default_rng(0)
        centres = 2 * np.eye(dimension)[: len(classes)]
        self.classes = np.arange(count) % len(classes)
        self.labels = [classes[place] for place in self.classes]
        images = centres[self.classes] + noise * random.normal(size=(count, dimension))
        captions = images + 0.8 * random.normal(size=images.shape)
        texts = {f"caption {row}": vector for row, vector in enumerate(captions)}
        for name, centre in zip(classes, centres, strict=True):
            texts[name] = centre + 0.2 * random.normal(size=dimension)
            texts[f"a photo of a {name}."] = centre
        self.vectors(images, texts)
        self.prices = np.exp(5 + 2 * self.images[:, 0] + 0.2 * random.normal(size=count)).round(2)
        self.columns = {
            "label": self.labels,
            "caption": [f"caption {row}" for row in range(count)],
            "negative": [f"caption {(row + 2) % count}" for row in range(count)],
            "price": self.prices,
            "shelf": ["top" if row < count // 3 else "low" for row in range(count)],
        }
        self.table(range(count), **self.columns)
        return self

    def write(self, experiments, models=None, datasets=None, **top):
        suite = {
            **top,
            "models": models or {"toy": model()},
            "datasets": {"shop": {"folder": "../photos", "table": "table.csv"}} | (datasets or {}),
            "experiments": {name: {"data": "shop", **each} for name, each in experiments.items()},
        }
        self.suite.write_text(yaml.safe_dump(suite, sort_keys=False))

    def run(self, **settings):
        return run_suite(self.suite, Settings(**settings))

    def case(self, kind, models=None, datasets=None, **options):
        self.write({"it": {"kind": kind, **options}}, models, datasets)
        return self.run().cases[0]

    def values(self, kind, **options):
        case = self.case(kind, **options)
        assert case.status == "measured", case.message
        return {name: metric.value for name, metric in case.metrics.items()}

    def error(self, kind, **options):
        case = self.case(kind, **options)
        assert case.status == "error", case.message
        assert "unexpected" not in case.message, case.message
        return case.message

    def command(self, *words):
        return main([str(word) for word in words])

    def process(self, *words, module="harness"):
        command = [sys.executable, "-m", module, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, timeout=200)

    def report(self, results="results"):
        return json.loads(Path(results, "latest/report.json").read_text())

    def statuses(self):
        return {f"{c['experiment']}[{c['model']}]": c["status"] for c in self.report()["cases"]}
