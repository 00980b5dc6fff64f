import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier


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
