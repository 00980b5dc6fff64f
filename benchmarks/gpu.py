"""Checks the CUDA path against the CPU, and times it beside sentence-transformers.

    python -m benchmarks.gpu

It needs no network: the model is a full-size SigLIP B/16 with random weights, and it makes its own
JPEG files. It exits with 1 if a check fails.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import torch
import transformers

from benchmarks.speed_race import Ours, Peers, made_up_captions, made_up_photos, race
from harness.models.probe_inputs import least_cosine, probes
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from harness.models.tuned.choice import LEAST_COSINE
from harness.storage.machine import hardware
from tests.models import tiny


def full_size_siglip(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.siglip(folder))
    images = transformers.SiglipImageProcessorPil()
    transformers.SiglipProcessor(images, tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    transformers.SiglipModel(transformers.SiglipConfig()).save_pretrained(folder)
    return str(folder)


def agrees_with_cpu(model, device, items):
    stock = ModelSpec(id=model, backend="transformers", device="cpu")
    expected, passed = Ours(stock, items).vectors, True
    paths = [("auto", each) for each in ("fp32", "tf32", "bf16", "fp16", "fast")]
    for backend, precision in [*paths, ("transformers", "fp32"), ("sentence-transformers", "fp32")]:
        ours = Ours(ModelSpec(id=model, backend=backend, device=device, precision=precision), items)
        record, cosine = ours.record, least_cosine(ours.vectors, expected)
        good = cosine >= LEAST_COSINE[record.precision] and record.tuned == (backend == "auto")
        print(f"{_word(good)} {backend}, {precision}: {cosine:.7f}, {record.path}", *record.notes)
        passed &= good
    return passed


def recovers_from_no_memory(model):
    encoder = resolve(ModelSpec(id=model, device="cuda")).load("image")
    prepared = [encoder.prepare(image) for image in probes("image", 16)] * 16
    expected = encoder.forward(prepared)
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**28) / total)
    before = torch.cuda.memory_stats()["num_ooms"]
    cosine = least_cosine(encoder.forward(prepared), expected)
    failures = torch.cuda.memory_stats()["num_ooms"] - before
    torch.cuda.set_per_process_memory_fraction(1.0)
    good = failures > 0 and cosine >= LEAST_COSINE["fp32"]
    print(f"{_word(good)} 256 images in 256 MB: {failures} failed allocations, cosine {cosine:.7f}")
    return good


def _word(good):
    return "ok    " if good else "FAILED"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=2048)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("torch finds no CUDA device")
    print(torch.cuda.get_device_name(), f"torch {torch.__version__}", hardware(), sep="; ")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLIPCHECK_CACHE"] = f"{scratch}/cache"
        model = full_size_siglip(Path(scratch, "siglip"))
        files = made_up_photos(Path(scratch, "photos"), options.photos)
        checks = []
        for name, items in (("Images", files[:160]), ("Texts", made_up_captions(160))):
            print(f"\n{name}: least cosine to stock transformers on the CPU")
            checks.append(agrees_with_cpu(model, "cuda", items))
        checks.append(recovers_from_no_memory(model))
        for precision, dtype in (("fp32", "float32"), ("fp16", "float16")):
            print(f"\n{len(files):,} JPEG files of 640 x 480, {precision}\n")
            specs = [ModelSpec(id=model, device="cuda", precision=precision)]
            with Peers(sys.executable, model, "cuda", dtype) as peers:
                race(
                    peers,
                    ["sentence-transformers"],
                    specs,
                    files,
                    (16, 32, 64, 128, 512),
                    options.rounds,
                )
            print("Stages alone, items/s:", Ours(specs[0], files).stopwatch.stages())
    sys.exit(not all(checks))


if __name__ == "__main__":
    main()
