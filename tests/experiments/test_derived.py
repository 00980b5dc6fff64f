import numpy as np
import pytest

from tests.world import model


def hits(world):
    return world.images[:, :3].argmax(axis=1) == world.classes


def test_a_threshold_can_hold_the_worst_slice(world):
    right = hits(world.shop())
    top, low = right[:20].mean(), right[20:].mean()
    assert top != low
    case = world.case("zero_shot", by="shelf", expect={"top1_worst": {"min": float(right.mean())}})
    assert case.status == "failed"
    assert case.metrics["top1_worst"].value == min(top, low)
    assert [row[:3] for row in case.exhibits[-1].rows] == [["low", 40, low], ["top", 20, top]]


def test_the_worst_of_a_loss_is_its_greatest(world):
    found = world.shop().values("search", by="shelf")
    assert found["mean_rank_worst"] > found["mean_rank"]


def test_a_slice_that_cannot_be_measured_is_not_passed_over(world):
    message = world.shop().error(
        "centroid_gap", positive="boot", by="label", expect={"auc_worst": {"min": 0.5}}
    )
    assert "not defined on 'boot'" in message


def test_deltas_are_paired_differences_from_the_reference(world):
    old = hits(world.shop())
    world.vectors(np.vstack([-world.images[:15], world.images[15:]]), world.texts, table="new.json")
    world.write(
        {"it": {"kind": "zero_shot", "reference": "old", "expect": {"top1_delta": {"min": -0.01}}}},
        {"old": model(), "new": model(table="new.json")},
    )
    (case,) = world.run().cases
    delta = case.metrics["top1_delta"]
    assert (case.model, case.status) == ("new", "failed")
    assert delta.value == pytest.approx(hits(world).mean() - old.mean())
    assert delta.interval[0] < delta.value < delta.interval[1] < 0


def test_slices_follow_rows_and_not_ids(world):
    world.vectors(
        np.eye(3), {"a": [1, 0, 0], "b": [0, 1, 0], "ein a": [0, 1, 0], "ein b": [1, 0, 0]}
    )
    world.table(
        [0, 1, 0, 1, 2],
        image=["0.png", "1.png", "0.png", "1.png", "2.png"],
        caption=["ein a", "ein b", "a", "b", "a"],
        language=["de", "de", "en", "en", "en"],
    )
    assert world.values("search", by="language")["hit@1_worst"] == 0


def test_slices_of_a_test_set_are_its_own(world):
    world.shop().table(range(30), "test.csv", label=world.labels[:30], shelf=["only"] * 30)
    datasets = {"test": {"folder": "../photos", "table": "test.csv"}}
    case = world.case("linear_probe", datasets=datasets, test="test", by="shelf")
    assert [row[:2] for row in case.exhibits[-1].rows] == [["only", 30]]
