import pytest

from harness.gate.thresholds import check_threshold
from harness.records.expectations import Bounds
from harness.records.run import Metric


@pytest.mark.parametrize(
    ("value", "status"),
    [
        (0.29999, "failed"),
        (0.3, "passed"),
        (0.7 - 0.4, "passed"),
        (0.6, "passed"),
        (0.60001, "failed"),
    ],
)
def test_both_ends_are_inclusive(value, status):
    assert (
        check_threshold("top1", Metric(value=value), Bounds(min=0.3, max=0.6), 1).status == status
    )


def test_the_message():
    check = check_threshold("top1", Metric(value=0.871, interval=(0.83, 0.9)), Bounds(min=0.9), 1)
    assert check.message == "top1 is 0.871 (95% interval 0.830 to 0.900), below the minimum 0.90"


def test_a_near_miss_is_not_rounded_onto_its_bound():
    assert (
        "0.89996, below"
        in check_threshold("top1", Metric(value=0.89996), Bounds(min=0.9), 1).message
    )
