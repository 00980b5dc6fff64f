import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict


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


def test_one_photo_with_two_prices_is_an_error(world):
    world.shop().table([0, 1, 0], image=["0.png", "1.png", "0.png"], price=[5, 6, 7])
    assert "0.png is listed twice" in world.error("regression", target="price")
