import pytest

from tests.experiments.kinds.making import captions_of


def test_pair_similarity(world):
    cosines = (world.shop().images * captions_of(world)).sum(axis=1)
    expected = {"mean_similarity": cosines.mean(), "min_similarity": cosines.min(), "dimension": 16}
    assert world.values("pair_similarity") == pytest.approx(expected, abs=1e-6)
