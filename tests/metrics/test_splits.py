import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from harness.metrics.splits import class_splits, draw_by_class, group_splits


@given(seed=st.integers(0, 10**6))
def test_a_group_is_never_on_both_sides_and_each_sample_is_held_out_once(seed):
    groups = np.random.default_rng(seed).integers(15, size=60)
    for splits in (
        class_splits(groups % 2, groups, "grouped", 4, seed),
        group_splits(groups, 4, seed),
    ):
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
        assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


@given(seed=st.integers(0, 10**6))
def test_a_draw_has_two_groups_of_each_class(seed):
    classes, groups = np.repeat([0, 1], 10), np.repeat([0, 1, 2, 3], [9, 1, 1, 9])
    assert sorted(groups[draw_by_class(classes, groups, np.array([2, 2]), seed)]) == [0, 1, 2, 3]
