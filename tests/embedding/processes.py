"""Embedding in child processes, forked so that each starts at once."""

import multiprocessing
from pathlib import Path

import numpy as np

from harness.embedding.embedder import Embedder
from harness.models.spec import ModelSpec

FACTORY = Path(__file__).with_name("logging_model.py")


def logging_spec(log, factory=FACTORY, **args):
    return ModelSpec(factory=f"{factory}:Model", args={"log": str(log), **args})


def logged(log):
    """The process and the item of each line."""
    return [tuple(line.split()) for line in log.read_text().splitlines()] if log.exists() else []


def start(spec, samples, result):
    def work():
        np.save(result, Embedder("child", spec).images(samples))

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    return child
