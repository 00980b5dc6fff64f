import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.world import BAD, GOOD, QUIET, model


def test_a_miss_reads_plainly_and_the_rest_still_runs(world, run):
    world.write({"bad": BAD, "lost": {"kind": "regression", "target": "prize"}, "good": GOOD})
    code, output = run("suites", "--junitxml=junit.xml")
    assert code == 1
    assert "bad[toy]: top1 is 0." in output
    assert "below the minimum 0.99\n  most confused: " in output
    assert "did you mean 'price'" in output
    assert ".py" not in output
    assert world.statuses() == {"bad[toy]": "failed", "lost[toy]": "error", "good[toy]": "passed"}
    junit = ElementTree.parse("junit.xml")
    assert len(junit.findall(".//failure")) == 2
    top1 = junit.find(".//testcase[@name='good[toy]']//property[@name='top1']").get("value")
    assert float(top1) == world.report()["cases"][2]["metrics"]["top1"]["value"]


def test_selection_and_stopping_are_accounted_for(world, run):
    world.write({"bad": BAD, "good": GOOD, "finds": {"kind": "search"}})
    assert run("-x")[0] == 1
    assert world.report()["verdict"]["not_reached"] == [
        "suites/shop.yaml::good[toy]",
        "suites/shop.yaml::finds[toy]",
    ]
    for arguments, ran in (
        (["--lf"], {"bad[toy]": "failed"}),
        (["-k", "good"], {"good[toy]": "passed"}),
        (["suites/shop.yaml::good[toy]"], {"good[toy]": "passed"}),
        (["--strict-markers", "-m", "clipcheck and not zero_shot"], {"finds[toy]": "measured"}),
    ):
        run(*arguments)
        assert world.statuses() == ran
        assert len(world.report()["verdict"]["deselected"]) == 2


def test_collecting_goes_model_by_model_and_writes_nothing(world, run):
    world.write({"one": GOOD, "two": GOOD}, {"a": model(), "b": model()})
    ids = [f"suites/shop.yaml::{name}" for name in ("one[a]", "two[a]", "one[b]", "two[b]")]
    assert run("--collect-only", "-q")[1].splitlines()[:4] == ids
    assert not Path("results").exists()


def test_an_invalid_suite_leaves_no_green_report(world, run):
    world.write({"good": GOOD})
    assert run()[0] == 0
    assert world.report()["complete"]
    world.write({"good": {**GOOD, "expect": {"top_1": {"min": 0.5}}}})
    code, output = run()
    assert code == 2
    assert "did you mean 'top1'?" in output
    assert not world.report()["complete"]
    assert not world.report()["verdict"]["passed"]


@pytest.mark.parametrize("death", ["os.kill(os.getpid(), 9)", "raise KeyboardInterrupt"])
def test_a_run_that_dies_leaves_no_green_report(world, run, death):
    world.write({"good": GOOD})
    run()
    Path("dies.py").write_text(f"import os\ndef make():\n    {death}\n")
    world.write({"good": GOOD}, {"toy": model(), "dies": "../dies.py:make"})
    assert world.process("run").returncode not in (0, 1)
    assert not world.report()["complete"]
    assert not world.report()["verdict"]["passed"]


def test_a_run_that_only_skips_is_not_green(world, run, monkeypatch):
    from harness.embedding import embedder
    from harness.errors import Unavailable

    def resolve(spec, real=embedder.resolve):
        if spec.optional:
            raise Unavailable("it cannot be fetched")
        return real(spec)

    monkeypatch.setattr(embedder, "resolve", resolve)
    world.write({"good": GOOD}, {"far": {"id": "some/model", "optional": True}, "toy": model()})
    assert run()[0] == 0
    assert world.statuses() == {"good[far]": "skipped", "good[toy]": "passed"}
    assert run("-k", "far")[0] == 1
    assert run("--clipcheck-strict")[0] == 1


def test_strict_fails_a_case_with_no_check(world, run):
    world.write({"unchecked": {"kind": "zero_shot"}})
    assert run()[0] == 0
    assert run("--clipcheck-strict")[0] == 1


def test_replacements_must_name_something(world, run):
    world.write({"good": GOOD})
    shutil.move("photos", "moved")
    assert (
        run("--clipcheck-data=shop=moved", "--clipcheck-model=toy=table_model.py:TableModel")[0]
        == 0
    )
    code, output = run("--clipcheck-model=toys=x")
    assert code == 2
    assert "did you mean 'toy'" in output


def test_a_partial_update_leaves_the_other_cases(world, run):
    world.write({"one": {"kind": "zero_shot"}, "two": {"kind": "zero_shot"}}, baseline=True)
    run("--clipcheck-update-baseline")
    world.vectors(-world.images, world.texts)
    assert run("--clipcheck-update-baseline", "--clipcheck-accept-regression", "-k", "one")[0] == 0
    run()
    assert world.statuses() == {"one[toy]": "passed", "two[toy]": "failed"}
    assert "drifted" in world.report()["cases"][1]["message"]


def test_github_gets_a_summary_and_an_annotation(world, run, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(world.folder))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    world.write({"bad": BAD})
    line = world.suite.read_text().splitlines().index("      top1:") + 1
    assert f"\n::error file=suites/shop.yaml,line={line}," in run()[1]
    assert "below the minimum" in Path("summary.md").read_text()


def test_rounds_reach_pytest_benchmark(world, run):
    world.write({"speed": {"kind": "throughput", "rounds": 3, "items": 2}})
    assert run("--benchmark-json=timings.json")[0] == 0
    (timed,) = json.loads(Path("timings.json").read_text())["benchmarks"]
    assert (timed["name"], timed["stats"]["rounds"]) == ("speed[toy]", 3)
    assert timed["extra_info"]["items_per_second"] > 0


def test_a_run_with_no_suite_imports_and_writes_nothing(world):
    Path("test_plain.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert 'harness.plugin' in sys.modules\n"
        "    assert not {'numpy', 'pydantic', 'yaml'} & set(sys.modules)\n"
    )
    assert world.process(*QUIET, module="pytest").returncode == 0
    assert not Path("results").exists()


def test_the_fixture_gives_a_hand_written_test_the_encoder(world, run):
    Path("test_by_hand.py").write_text(
        "def test_it(clipcheck_model):\n"
        "    model = clipcheck_model('table_model.py:TableModel')\n"
        "    assert model is clipcheck_model('table_model.py:TableModel')\n"
        "    assert model.embed_images(['photos/0.png']).shape == (1, 16)\n"
    )
    assert "1 passed" in run()[1]


def test_under_xdist_a_floor_is_gated_and_there_is_one_report(world, run):
    speed = {"kind": "throughput", "rounds": 3, "items": 2}
    floors = {
        name: {**speed, "expect": {"items_per_second": {"min": floor}}}
        for name, floor in (("easy", 0.01), ("impossible", 1e9))
    }
    world.write({"good": GOOD, "finds": {"kind": "search"}, "left": GOOD, **floors})
    run("-k", "good or finds")
    serial = world.report()["cases"]
    assert run("-n", "2", "-k", "not left")[0] == 1
    report = world.report()
    assert [case["status"] for case in report["cases"]] == [
        "passed",
        "measured",
        "passed",
        "failed",
    ]
    assert [{**case, "seconds": 0} for case in report["cases"][:2]] == [
        {**case, "seconds": 0} for case in serial
    ]
    assert report["verdict"]["deselected"] == ["suites/shop.yaml::left[toy]"]


def test_under_xdist_the_baseline_lives_the_same_life(world, run):
    world.write({"names": {"kind": "zero_shot"}, "finds": {"kind": "search"}}, baseline=True)

    def step(*options):
        return run("-n", "2", *(f"--clipcheck-{option}" for option in options))

    code, output = step()
    assert (code, "there is no baseline" in output) == (1, True)
    assert step("update-baseline")[0] == 0
    world.vectors(np.roll(world.images, 1, axis=0), world.texts)
    world.table(range(50), **{name: cells[:50] for name, cells in world.columns.items()})
    code, output = step()
    assert (code, "drifted" in output, "stale" in output) == (1, True, True)
    assert step("update-baseline", "accept-regression")[0] == 0
    assert run()[0] == 0


def test_under_xdist_an_invalid_suite_or_a_crash_is_not_green(world, run):
    world.write({"good": {"kind": "zero"}})
    assert run("-n", "2")[0] == 2
    Path("dies.py").write_text("import os\ndef make():\n    os._exit(1)\n")
    world.write({"good": GOOD}, {"toy": model(), "dies": "../dies.py:make"})
    assert run("-n", "2")[0] == 1
    assert world.statuses() == {"good[toy]": "passed", "good[dies]": "error"}


def test_under_xdist_a_run_whose_every_worker_dies_still_has_its_report(world, run):
    Path("dies.py").write_text("import os\ndef make():\n    os._exit(1)\n")
    world.write({"one": GOOD, "two": GOOD}, {"dies": "../dies.py:make"})
    assert run("-n", "1", "--max-worker-restart=0")[0] == 1
    assert world.statuses() == {"one[dies]": "error"}
    assert world.report()["verdict"]["not_reached"] == ["suites/shop.yaml::two[dies]"]


def test_one_workers_pass_does_not_hide_anothers_failure(world, run):
    Path("uneven.py").write_text(
        "import os, time, table_model\n"
        "def make():\n"
        "    assert os.environ['PYTEST_XDIST_WORKER'] == 'gw1'\n"
        "    time.sleep(1)\n"
        "    return table_model.TableModel()\n"
    )
    world.write({"good": GOOD}, {"toy": "../uneven.py:make"})
    assert run("-n", "2", "--dist", "each")[0] == 1
    assert world.statuses() == {"good[toy]": "error"}


def test_suites_of_two_projects_cannot_share_a_name(world, run, monkeypatch):
    world.write({"good": GOOD})
    for project in "ab":
        shutil.copytree("suites", f"{project}/suites")
    Path("b/pytest.ini").touch()
    monkeypatch.chdir("a")
    code, output = run("suites", "../b/suites")
    assert (code, "would share results and a baseline" in output) == (2, True)


def test_a_timed_case_that_cannot_start_says_only_why_and_leaves_no_litter(world, run):
    world.write({"speed": {"kind": "throughput"}}, datasets={"shop": {"folder": "nowhere"}})
    code, output = run("-W", "error")
    assert (code, "fixture was not used" in output) == (1, False)
    assert "nowhere" in world.report()["cases"][0]["message"]
    assert not Path(".benchmarks").exists()
