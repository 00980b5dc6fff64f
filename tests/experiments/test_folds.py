import numpy as np
import pytest


@pytest.mark.parametrize(
    ("kind", "options", "chance"),
    [
        ("centroid_gap", {"positive": "x"}, {"auc": 0.5, "accuracy": 0.5}),
        ("pca_sweep", {"dims": [50]}, {"centroid@50": 0.5, "svm@50": 0.5}),
        (
            "data_efficiency",
            {"fractions": [1], "repeats": 2},
            {"centroid@1.0": 0.5, "svm@1.0": 0.5},
        ),
        ("linear_probe", {"neighbours": 1}, {"accuracy": 0.5, "knn_accuracy": 0.5}),
        ("regression", {"target": "price"}, {"spearman": 0}),
    ],
)
def test_copies_with_random_labels_score_at_chance(world, kind, options, chance):
    random, numbers = np.random.default_rng(0), np.tile(np.arange(100), 2)
    world.vectors(random.normal(size=(100, 256)))
    labels = random.permutation(["x", "y"] * 50)
    world.table(numbers, label=labels[numbers], price=random.random(100)[numbers])
    found = world.values(kind, **options)
    # A leak can only raise a score, and pooled folds sit a little below chance.
    assert all(found[name] < level + 0.1 for name, level in chance.items())
    if kind != "regression":
        leaky = world.case(kind, split="stratified", **options)
        assert "both sides" in " ".join(leaky.notes)
        assert max(leaky.metrics[name].value - found[name] for name in chance) > 0.1


def test_stratified_folds_take_no_notice_of_groups(world):
    expected = world.shop().values("pca_sweep", split="stratified")
    world.table(range(60), label=world.labels, group=["one"] * 60)
    assert world.values("pca_sweep", split="stratified") == expected
