import numpy as np
import pytest
from sklearn.metrics import roc_auc_score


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


def test_one_file_under_two_labels_is_a_conflict(world):
    world.shop().table([0, 1, 0], image=["0.png", "1.png", "0.png"], label=["a", "b", "b"])
    found = world.values("data_audit")
    assert found["conflicting_labels"] == 1
    assert "suspect_labels" not in found
