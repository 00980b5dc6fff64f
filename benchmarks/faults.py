"""Plant faults in real SigLIP, and show what catches each; then show that harmless changes pass."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from harness import Settings, run_suite
from harness.data.images import decode
from harness.data.load import Datasets
from harness.data.spec import DatasetSpec
from harness.storage.machine import hardware

ID = "google/siglip-base-patch16-224"
QUALITY = {
    "pairs": {"kind": "pair_similarity", "data": "photos"},
    "labels": {"kind": "zero_shot", "data": "photos"},
    "search": {"kind": "search", "data": "photos"},
}
SPEED = {"speed": {"kind": "throughput", "data": "photos", "items": 8}}
FAULTS = (
    *("BGR", "ImageNet normalisation", "centre crop", "nearest resize", "bilinear resize"),
    *("half resolution", "padded to the longest", "layer skipped"),
)


def wrapped(**args: Any) -> dict[str, Any]:
    return {
        "factory": f"{Path(__file__).with_name('faulty_siglip.py').absolute()}:Siglip",
        "args": args,
    }


def write_photos() -> None:
    """The embedded photos, cut to 4:3: a centre crop would not change a square one."""
    samples = Datasets({"": DatasetSpec(builtin="photos")}).load("")
    columns = samples.ids, samples.images, samples.texts("label"), samples.texts("caption")
    for name, source, label, caption in zip(*columns, strict=True):
        image, path = decode(source.read()), Path("photos", label, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        image.crop((0, image.height // 8, image.width, image.height * 7 // 8)).save(
            path, quality=92
        )
        path.with_suffix(".txt").write_text(caption)


def attempt(model: Any, experiments: dict[str, Any], store: bool = False) -> tuple[set[str], str]:
    """What failed, with default settings and no threshold; and the checks' telling lines."""
    suite = {
        "baseline": True,
        "models": {"siglip": model},
        "datasets": {"photos": {"folder": "photos"}},
    }
    Path("gate.yaml").write_text(yaml.safe_dump(suite | {"experiments": experiments}))
    run = run_suite("gate.yaml", Settings(update_baseline=store, accept_regression=store))
    if broken := [case.message for case in run.cases if case.status == "error"]:
        sys.exit(broken[0])
    checks = [check for case in run.cases for check in case.checks]
    failed = [check for check in checks if check.status == "failed"]
    telling = [check for check in failed or checks if check.type in ("vectors", "throughput")]
    telling.sort(key=lambda check: check.type)
    return {check.type for check in failed}, telling[0].message.splitlines()[0] if telling else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["faults", "harmless", "slower", "reruns"])
    parser.add_argument("--reruns", type=int, default=20)
    args, wrong = parser.parse_args(), []

    def show(
        change: str, should_fail: bool, model: Any, experiments: dict[str, Any] = QUALITY
    ) -> None:
        caught, detail = attempt(model, experiments)
        print(f"| {change} | {', '.join(sorted(caught)) or 'passed'} | {detail} |", flush=True)
        if bool(caught) != should_fail or "baseline" in caught:
            wrong.append(change)

    print(f"{hardware()}\n\n| Change | Failed by | Detail |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["CLIPCHECK_CACHE"] = f"{folder}/cache"
        write_photos()
        attempt(ID, QUALITY, store=True)
        for fault in FAULTS if "faults" in args.parts else ():
            show(fault, True, wrapped(fault=fault))
        if "harmless" in args.parts:
            show("the wrapper, with no fault", False, wrapped())
            show("batches of 3", False, wrapped(batch=3))
            show("bf16", False, {"id": ID, "precision": "bf16"})
            show("the stock back end", False, {"id": ID, "backend": "transformers"})
            show("one thread", False, wrapped(threads=1))
        if "slower" in args.parts:
            attempt(wrapped(), SPEED, store=True)
            show("1.5 times slower", True, wrapped(fault="1.5 times slower"), SPEED)
        if "reruns" in args.parts:
            attempt(ID, QUALITY | SPEED, store=True)
            for count in range(1, args.reruns + 1):
                show(f"unchanged rerun {count}", False, ID, QUALITY | SPEED)
    print(f"\nWrong verdicts: {', '.join(wrong) or 'none'}")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
