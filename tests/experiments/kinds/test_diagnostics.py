"""robustness, data_audit and throughput."""

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from harness.data.perturb import Perturbation
from harness.storage.hashing import digest
from tests.world import model, unit

PIXELS = """
import numpy as np
class Pixels:
    def embed_images(self, images):
        return np.array([np.asarray(image.resize((4, 4))).ravel() - 100.0 for image in images])
    def embed_texts(self, texts):
        return np.array([np.eye(48)[0 if "boot" in text else 30] for text in texts])
"""


def test_robustness(world):
    world.shop(25, ("boot", "coat"))
    (world.folder / "pixels.py").write_text(PIXELS)
    files = [world.folder / f"photos/{row}.png" for row in range(25)]
    for row, file in enumerate(files):
        Image.fromarray(
            np.random.default_rng(row).integers(256, size=(8, 8, 3), dtype=np.uint8)
        ).save(file)

    def embed(damage):
        images = [damage(Image.open(file), digest(file.read_bytes())) for file in files]
        return unit([np.asarray(image.resize((4, 4))).ravel() - 100.0 for image in images])

    clean, damaged = embed(lambda image, _: image), embed(Perturbation("crop", 5, 3).apply)
    before, after = (
        ((each[:, 30] - each[:, 0]) * (2 * world.classes - 1) > 0).mean()
        for each in (clean, damaged)
    )
    cosine = (clean * damaged).sum(axis=1).mean()
    assert before != after
    found = world.values(
        "robustness",
        models={"m": "../pixels.py:Pixels"},
        perturbations=["crop"],
        strengths=[5],
        seed=3,
    )
    assert found == pytest.approx(
        dict.fromkeys(["mean_cosine", "cosine@crop5"], cosine)
        | dict.fromkeys(["mean_drop", "worst_drop"], before - after)
        | {"top1": before, "top1@crop5": after},
        abs=1e-6,
    )


def test_the_audit_finds_what_was_planted(world):
    images, labels = world.shop(60, ("boot", "coat"), noise=0.35).images.copy(), list(world.labels)
    images[10] = images[4] + 0.001
    labels[21] = "boot"
    world.vectors(images)
    sizes = [(5 if label == "coat" and row % 10 != 1 else 4, 4) for row, label in enumerate(labels)]
    world.table([*range(60), 0], sizes=[*sizes, sizes[0]], label=[*labels, "coat"])
    world.table([7], "train.csv", image=["elsewhere.png"])
    case = world.case(
        "data_audit",
        datasets={"train": {"folder": "../photos", "table": "train.csv"}},
        against="train",
    )
    shortcut = roc_auc_score(
        np.array([*labels, "coat"]) == "coat", [width for width, _ in sizes] + [4]
    )
    assert {name: metric.value for name, metric in case.metrics.items()} == pytest.approx(
        {
            "exact_duplicates": 1,
            "near_duplicates": 1,
            "conflicting_labels": 1,
            "suspect_labels": 2,
            "shared_images": 1,
            "class_balance": 30 / 31,
            "aspect_ratio_auc": shortcut,
            "size_auc": shortcut,
        }
    )
    assert [photo.name for photo in case.exhibits[1].rows[0][1]] == ["10.png", "4.png"]
    assert "aspect ratio alone" in case.summary


def test_throughput_reports_each_stage_and_its_reference(world):
    models = {"quick": model(), "slow": model(delay=0.01)}
    case = world.shop(8).case("throughput", models=models, reference="slow", batch_size=2, rounds=3)
    found = {name: metric.value for name, metric in case.metrics.items()}
    assert {f"{stage}_per_second" for stage in ("items", "decode", "preprocess", "forward")} < set(
        found
    )
    # Sleeping bounds the reference's speed from above, whatever the machine.
    assert found["items_per_second"] / found["speedup"] <= 100
    assert found["latency_p50_ms"] - found["latency_p50_ms_delta"] >= 20
    assert found["peak_memory_mb"] > 10
    assert case.models[0].path in case.notes[0]


def test_one_file_under_two_labels_is_a_conflict(world):
    world.shop().table([0, 1, 0], image=["0.png", "1.png", "0.png"], label=["a", "b", "b"])
    found = world.values("data_audit")
    assert found["conflicting_labels"] == 1
    assert "suspect_labels" not in found
