"""A baseline from missing to stored, drifted, stale and updated."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness.gate import sketch, snapshot
from harness.gate.files import BaselineFile
from tests.world import model

BASELINE = Path("results/baselines/suites/shop.yaml.json")
EXPERIMENTS = {"names": {"kind": "zero_shot"}, "pairs": {"kind": "pair_similarity"}}


def files():
    return {path.name: path.read_bytes() for path in BASELINE.parent.iterdir()}


def first(world, **settings):
    return world.run(**settings).cases[0]


def failed(case):
    return {check.type for check in case.checks if check.status == "failed"}


def break_images(world, count=15):
    world.vectors(np.vstack([-world.images[:count], world.images[count:]]), world.texts)


def keep_rows(world, count):
    world.table(range(count), **{name: cells[:count] for name, cells in world.columns.items()})


@pytest.fixture
def gated(world):
    world.shop().write(EXPERIMENTS, baseline=True)
    assert world.run(update_baseline=True).verdict.passed
    return world


def test_a_missing_baseline_fails_with_the_command_and_is_not_written(world):
    world.shop().write(EXPERIMENTS, baseline=True)
    case = first(world)
    assert case.status == "failed"
    assert "clipcheck run suites/shop.yaml --update-baseline" in case.message
    assert not BASELINE.parent.exists()


def test_an_unchanged_run_passes_and_an_update_gives_the_same_bytes(gated):
    stored = files()
    assert first(gated, strict=True).status == "passed"
    gated.run(update_baseline=True)
    assert files() == stored
    assert json.loads(BASELINE.read_text())["cases"]["pairs[toy]"]["metrics"]["dimension"] == 16


def test_a_regression_names_its_test_and_its_samples(gated):
    break_images(gated)
    case = first(gated)
    assert failed(case) == {"metric", "vectors"}
    for words in ("top1 fell from", "a clear change", "McNemar", "worse on", "vectors: false"):
        assert words in case.message
    assert case.metrics["top1"].change.delta < -0.1
    assert {photo.name for photo in case.exhibits[-1].rows[0][1]} <= {f"{n}.png" for n in range(15)}


def test_significance_changes_the_wording_and_not_the_verdict(gated):
    break_images(gated, 2)
    gated.write(EXPERIMENTS, baseline={"vectors": False})
    case = first(gated)
    assert failed(case) == {"metric"}
    assert "other samples might not show it" in case.message


def test_tolerances_of_the_suite_and_the_experiment_add_up(gated):
    break_images(gated, 2)
    loose = dict.fromkeys(["balanced_accuracy", "confidence", "calibration_error"], 0.2)
    names = {"kind": "zero_shot", "baseline": {"tolerance": {"top1": 0.2}}}
    gated.write({"names": names}, baseline={"vectors": False, "tolerance": loose})
    assert first(gated).status == "passed"


@pytest.mark.parametrize("modality", ["image", "text"])
def test_drift_fails_where_the_metrics_hold(gated, modality):
    images, texts = gated.images.copy(), dict(gated.texts)
    if modality == "image":
        images[7, 8:] = images[7, 8:][::-1]
    else:
        texts["a photo of a hat."] = texts["a photo of a hat."] + 0.1 * np.eye(16)[15]
    gated.vectors(images, texts)
    loose = dict.fromkeys(["top1", "balanced_accuracy", "calibration_error"], 0.1)
    gated.write(EXPERIMENTS, baseline={"tolerance": loose})
    case = first(gated)
    assert failed(case) == {"vectors"}
    assert ("'7.png'" if modality == "image" else "'a photo of a hat.'") in case.message


def test_a_better_model_passes_once_vectors_may_change(gated):
    gated.vectors(gated.images + 0.2 * np.eye(16)[gated.classes], gated.texts)
    assert failed(first(gated)) == {"vectors"}
    gated.write(EXPERIMENTS, baseline={"vectors": False})
    assert first(gated).status == "passed"


def test_another_dimension_is_drift(gated):
    gated.vectors(gated.images[:, :8], {text: vector[:8] for text, vector in gated.texts.items()})
    assert "had 16 dimensions, and have 8" in first(gated).message


def test_a_metric_that_vanishes_fails(gated):
    gated.write(EXPERIMENTS, {"toy": model(scale=None)}, baseline=True)
    assert "confidence is in the baseline, but was not measured" in first(gated).message


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda w: keep_rows(w, 58), "2 samples were removed (58.png, 59.png)"),
        (
            lambda w: w.table(range(60), label=["hat", *w.labels[1:]]),
            "another right answer (0.png)",
        ),
        (lambda w: w.table(range(60), label=w.labels, group=np.arange(60) // 2), "the groups"),
        (
            lambda w: w.write({"names": {"kind": "zero_shot", "templates": ["{}"]}}, baseline=True),
            'templates was the default, and is ["{}"]',
        ),
        (lambda w: w.write({"names": {"kind": "search"}}, baseline=True), "kind was zero_shot"),
    ],
)
def test_a_stale_baseline_fails_and_says_what_changed(gated, edit, words):
    edit(gated)
    case = first(gated)
    assert "baseline" in failed(case)
    assert words in case.message


def test_what_does_not_change_the_measurement_does_not_make_it_stale(gated):
    order = np.arange(60)[::-1]
    gated.table(order, label=[gated.labels[row] for row in order], unused=order)
    names = {"kind": "zero_shot", "title": "New", "expect": {"top1": {"min": 0.1}}}
    gated.write({"names": names}, {"toy": model(delay=1e-9)}, title="Other", baseline=True)
    assert first(gated).status == "passed"


def test_added_photos_cannot_hide_a_fault(world):
    world.shop().write(EXPERIMENTS, baseline=True)
    keep_rows(world, 50)
    world.run(update_baseline=True)
    stored = files()
    keep_rows(world, 60)
    break_images(world)
    assert failed(first(world)) == {"baseline", "metric", "vectors"}
    refused = first(world, update_baseline=True)
    assert "on the 50 samples that both share" in refused.message
    assert "--accept-regression" in refused.message
    assert files() == stored
    assert world.run(update_baseline=True, accept_regression=True).verdict.passed
    assert first(world).status == "passed"
    assert len(files()) == 2


def test_added_photos_alone_need_only_an_update(world):
    world.shop().write(EXPERIMENTS, baseline=True)
    keep_rows(world, 50)
    world.run(update_baseline=True)
    keep_rows(world, 60)
    assert "10 samples were added" in first(world).message
    assert world.run(update_baseline=True).verdict.passed
    assert first(world).status == "passed"


def test_a_case_that_errs_or_misses_its_expect_keeps_the_old_baseline(gated):
    stored, forced = files(), {"update_baseline": True, "accept_regression": True}
    break_images(gated)
    gated.write({"names": {"kind": "zero_shot", "expect": {"top1": {"min": 0.99}}}}, baseline=True)
    assert "misses its `expect`" in first(gated, **forced).message
    gated.write(EXPERIMENTS, baseline=True)
    Path("photos/3.png").write_bytes(b"no image")
    assert first(gated, **forced).status == "error"
    assert files() == stored


def test_baselines_whose_case_or_suite_is_gone_are_listed(gated):
    gated.write({"names": EXPERIMENTS["names"]}, baseline=True)
    assert "case is gone: pairs[toy]" in gated.run().verdict.notes[0]
    gated.run(update_baseline=True)
    assert gated.run().verdict.notes == []
    gated.suite = gated.suite.rename("suites/other.yaml")
    assert "suite is gone: suites/shop.yaml" in gated.run().verdict.notes[0]


def test_a_suite_that_says_nothing_is_gated_once_a_baseline_is_stored(world):
    world.shop().write(EXPERIMENTS)
    assert first(world).status == "measured"
    world.run(update_baseline=True)
    break_images(world)
    assert first(world).status == "failed"
    world.write(EXPERIMENTS, baseline=False)
    assert first(world).status == "measured"


@pytest.mark.parametrize("pattern", ["*.json", "*.xz"])
def test_a_damaged_baseline_is_an_error(gated, pattern):
    (path,) = BASELINE.parent.glob(pattern)
    path.write_bytes(path.read_bytes()[:-40])
    case = first(gated)
    assert case.status == "error"
    assert "damaged" in case.message


def test_a_large_dataset_keeps_a_fixed_number_and_is_judged_on_all(world, monkeypatch):
    monkeypatch.setattr(snapshot, "MOST_OUTCOMES", 10)
    monkeypatch.setattr(sketch, "MOST_VECTORS", 10)
    world.shop().write(EXPERIMENTS, baseline=True)
    world.run(update_baseline=True)
    details = (
        BaselineFile(Path("results/baselines"), "suites/shop.yaml").read()["names[toy]"].details
    )
    assert len(details.samples) == len(details.sketches["image"].rows) == 10
    kept = np.isin([f"{row}.png" for row in range(60)], [name for _, name, _ in details.samples])
    world.vectors(np.where(kept[:, None], world.images, -world.images), world.texts)
    assert failed(first(world)) == {"metric"}


KILLED_UPDATE = """
import os, pathlib, sys
from harness.gate.files import BaselineFile
file = BaselineFile(pathlib.Path("results/baselines"), "suites/shop.yaml")
new = BaselineFile(pathlib.Path("new/baselines"), "suites/shop.yaml").read()
for step in range(100):
    if not (child := os.fork()):
        left = [step]
        def kill(event, _):
            if event in ("open", "os.rename", "os.remove"):
                left[0] -= 1
                if left[0] < 0:
                    os.kill(os.getpid(), 9)
        sys.addaudithook(kill)
        file.update(new)
        os._exit(0)
    finished = os.waitpid(child, 0)[1] == 0
    print(file.read()["names[toy]"].summary.metrics["top1"])
    if finished:
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_each_step_of_an_update_leaves_one_whole_baseline(gated):
    old = first(gated).metrics["top1"].value
    break_images(gated)
    new = first(gated, results=Path("new"), update_baseline=True).metrics["top1"].value
    seen = subprocess.check_output([sys.executable, "-c", KILLED_UPDATE], text=True).split()
    assert sorted({float(value) for value in seen}) == pytest.approx([new, old])
    assert seen == sorted(seen, reverse=True)


def test_settings_on_one_experiment_leave_the_others_gated(world):
    world.shop().write(EXPERIMENTS)
    world.run(update_baseline=True)
    break_images(world)
    for setting in ({"vectors": False}, True):
        world.write(EXPERIMENTS | {"pairs": {"kind": "pair_similarity", "baseline": setting}})
        assert first(world).status == "failed"


def test_only_the_experiments_that_say_true_get_a_baseline(world):
    world.shop().write(EXPERIMENTS | {"pairs": {"kind": "pair_similarity", "baseline": True}})
    world.run(update_baseline=True)
    assert [case.status for case in world.run().cases] == ["measured", "passed"]


def test_a_moved_suite_does_not_slip_its_baseline(world):
    world.shop().write(EXPERIMENTS)
    world.run(update_baseline=True)
    Path("checks").mkdir()
    world.suite = world.suite.rename("checks/shop.yaml")
    assert "if the suite has moved" in world.run().verdict.problems[0]


def test_a_new_photo_hides_neither_a_worse_search_nor_a_lost_metric(world):
    queries = [{"text": name, "relevant_labels": [name]} for name in ("boot", "coat", "hat")]
    experiments = {"finds": {"kind": "search", "queries": queries}, "names": {"kind": "zero_shot"}}
    world.shop().write(experiments, baseline={"vectors": False})
    keep_rows(world, 59)
    world.run(update_baseline=True)
    keep_rows(world, 60)
    world.vectors(world.images, world.texts | {"hat": world.texts["boot"]})
    world.write(experiments, {"toy": model(scale=None)}, baseline={"vectors": False})
    finds, names = world.run(update_baseline=True).cases
    assert "mrr fell" in finds.message
    assert "confidence is in the baseline, but was not measured" in names.message


@pytest.mark.filterwarnings("error")
def test_a_handful_of_samples_passes_without_a_warning(world):
    prompts = {"boot": ["boot"], "coat": ["coat"]}
    world.shop(5, ("boot", "coat")).write(
        {"it": {"kind": "prompt_gap", "positive": "coat", "prompts": prompts}}
    )
    world.run(update_baseline=True)
    assert first(world).status == "passed"


def test_a_run_from_a_subfolder_does_not_slip_its_baseline(world):
    world.shop().write(EXPERIMENTS)
    world.run(update_baseline=True)
    os.chdir("suites")
    world.suite = Path("shop.yaml")
    assert "run it from .." in world.run().verdict.problems[0]


def test_a_renamed_suite_does_not_slip_its_baseline(world):
    world.shop().write({"names": {"kind": "zero_shot"}})
    world.run(update_baseline=True)
    world.suite = world.suite.rename("suites/rooms.yaml")
    assert "has moved or been renamed" in world.run().verdict.problems[0]
    world.write({"others": {"kind": "zero_shot"}})
    assert world.run().verdict.passed


def test_new_rivals_are_told_from_a_changed_model_and_new_bytes_from_new_photos(world):
    world.shop().write({"finds": {"kind": "search"}}, baseline=True)
    world.table(range(20), **{name: cells[:20] for name, cells in world.columns.items()})
    world.run(update_baseline=True)
    world.table(range(60), **world.columns)
    assert "unchanged, so the model is too" in world.run(update_baseline=True).cases[0].message
    world.vectors(np.roll(world.images, 1, axis=0), world.texts)
    message = world.run(update_baseline=True).cases[0].message
    assert "so the model is too" not in message
    assert "drifted" in message.splitlines()[0]

    world.shop().write({"names": {"kind": "zero_shot"}}, baseline=True)
    world.run(update_baseline=True)
    world.table(range(60), sizes=[(3, 3)] + [(2, 2)] * 59, **world.columns)
    assert "1 sample was changed in content (0.png)" in world.run().cases[0].message
