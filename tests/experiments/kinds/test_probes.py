"""pca_sweep, data_efficiency, linear_probe, regression and clustering."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from harness.experiments.kinds.data_efficiency import DataEfficiency


def accuracy(estimator, features, truth, folds=5, seed=42):
    split = StratifiedKFold(folds, shuffle=True, random_state=seed)
    return (cross_val_predict(estimator, features, truth, cv=split) == truth).mean()


@pytest.mark.parametrize("pca_fit", ["train", "all"])
def test_pca_sweep_equals_scikit_learns(world, pca_fit):
    images, expected = world.shop(noise=1.5).images, {}
    for name, probe in {"centroid": NearestCentroid(), "svm": SVC(kernel="linear", C=1)}.items():
        for dims in (2, 5, 10):
            pca = PCA(dims, svd_solver="full")
            given = (
                (make_pipeline(pca, probe), images)
                if pca_fit == "train"
                else (probe, pca.fit_transform(images))
            )
            expected[f"{name}@{dims}"] = accuracy(*given, world.classes)
        expected[f"best_{name}"] = max(expected[f"{name}@{dims}"] for dims in (2, 5, 10))
    expected["svm_advantage"] = np.mean(
        [expected[f"svm@{d}"] - expected[f"centroid@{d}"] for d in (2, 5, 10)]
    )
    assert world.values("pca_sweep", split="stratified", pca_fit=pca_fit) == pytest.approx(expected)


def test_dims_that_the_data_cannot_carry(world):
    assert "at most 16" in world.shop().error("pca_sweep", dims=[2, 30])
    assert "at most 16" in world.error("pca_sweep", expect={"svm@20": {"min": 0.1}})


def test_data_efficiency_equals_scikit_learns(world):
    world.shop(classes=("boot", "coat"), noise=1.5)
    found = world.values(
        "data_efficiency", split="stratified", fractions=[0.5], repeats=3, pca_dim=4
    )
    subsets = [np.random.RandomState(repeat).permutation(60)[:30] for repeat in range(3)]
    centroid, svm = (
        np.mean(
            [
                accuracy(probe, world.images[rows], world.classes[rows], 5, r)
                for r, rows in enumerate(subsets)
            ]
        )
        for probe in (
            make_pipeline(PCA(4, svd_solver="full"), NearestCentroid()),
            SVC(kernel="linear"),
        )
    )
    expected = {"centroid@0.5": centroid, "svm@0.5": svm, "low_data_advantage": centroid - svm}
    assert found == pytest.approx(expected)


def test_odd_class_sizes_do_not_push_the_svm_below_chance(world):
    images = world.shop(140, ("boot", "coat"), noise=0.7).images
    world.vectors(images + 1)  # Real vectors lie close together, where C=1 follows the majority.
    assert world.values("data_efficiency", fractions=[0.1])["svm@0.1"] > 0.75


def test_two_samples_a_class_are_fitted_on_alone(world):
    world.shop(4, ("boot", "coat"), noise=0.1)
    assert world.values("pca_sweep", dims=[1])["centroid@1"] == 1
    assert world.values("data_efficiency", fractions=[1], repeats=2)["centroid@1.0"] == 1
    assert world.values("linear_probe")["accuracy"] == 1
    assert "fewer of hat" in world.shop(5).error("pca_sweep")


def test_a_limit_on_samples_is_named(world, monkeypatch):
    monkeypatch.setattr(DataEfficiency, "MOST_SAMPLES", 50)
    assert "at most 50 samples" in world.shop().error("data_efficiency")


def test_linear_probe_on_a_test_set_equals_scikit_learns(world):
    images, truth = world.shop(150).images, world.classes
    world.table(range(90), label=world.labels[:90])
    files = [f"{row}.png" for row in range(60, 150)]
    world.table(range(60, 150), "test.csv", image=files, label=world.labels[60:])
    datasets = {"test": {"folder": "../photos", "table": "test.csv"}}
    case = world.case("linear_probe", datasets=datasets, test="test", neighbours=7)
    assert "30 training samples shared an image" in case.notes[0]
    knn = KNeighborsClassifier(7, metric="cosine").fit(images[:60], truth[:60])
    assert case.metrics["knn_accuracy"].value == pytest.approx(knn.score(images[60:], truth[60:]))
    predicted = pd.read_parquet(f"results/latest/{case.outcomes}")["predicted"]
    assert any(
        (
            LogisticRegression(C=c, tol=1e-8).fit(images[:60], truth[:60]).predict(images[60:])
            == predicted
        ).all()
        for c in (1, 10, 100, 1000)
    )
    assert case.metrics["accuracy"].value == pytest.approx((predicted == truth[60:]).mean())


def test_shots_limit_the_training(world):
    world.shop(150, noise=1.3)
    assert (
        world.values("linear_probe", shots=1)["accuracy"]
        < world.values("linear_probe")["accuracy"] - 0.1
    )
    assert "fewer than 45" in world.error("linear_probe", shots=45)


def test_regression_equals_scikit_learns(world):
    images, target = world.shop().images, np.log(world.prices)
    split = GroupKFold(5, shuffle=True, random_state=42)
    fitted = cross_val_predict(
        RidgeCV(np.logspace(-3, 3, 13)), images, target, groups=np.arange(60), cv=split
    )
    assert world.values("regression", target="price", log=True) == pytest.approx(
        {
            "spearman": stats.spearmanr(fitted, target).statistic,
            "r2": metrics.r2_score(target, fitted),
            "mae": metrics.mean_absolute_error(world.prices, np.exp(fitted)),
        },
        rel=1e-4,
    )


def test_clustering_equals_scikit_learns(world):
    images, truth = world.shop(noise=0.6).images.astype(np.float32), world.classes
    found = KMeans(3, n_init=10, random_state=42).fit_predict(images)
    case = world.case("clustering", keywords=["boot", "coat", "hat"])
    assert {name: metric.value for name, metric in case.metrics.items()} == pytest.approx(
        {
            "nmi": metrics.normalized_mutual_info_score(truth, found),
            "ari": metrics.adjusted_rand_score(truth, found),
            "purity": metrics.cluster.contingency_matrix(truth, found).max(axis=0).sum() / 60,
            "silhouette": metrics.silhouette_score(images, found, metric="cosine"),
        },
        abs=1e-5,
    )
    assert all(photos[0].caption in heading for heading, photos in case.exhibits[1].rows)
    world.table(range(60))
    assert list(world.values("clustering", clusters=3)) == ["silhouette"]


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


def test_purity_cannot_fall_below_the_largest_class(world):
    assert "cannot fail" in world.shop().error("clustering", expect={"purity": {"min": 0.3}})


def test_one_photo_with_two_prices_is_an_error(world):
    world.shop().table([0, 1, 0], image=["0.png", "1.png", "0.png"], price=[5, 6, 7])
    assert "0.png is listed twice" in world.error("regression", target="price")
