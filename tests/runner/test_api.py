import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import harness
from tests.models import tiny
from tests.world import model


def test_a_model_embeds_paths_images_and_texts(world):
    world.shop()
    toy = harness.Model("table_model.py:TableModel")
    images = ["photos/1.png", Path("photos/2.png").read_bytes(), Image.open("photos/3.png")]
    assert toy.embed_images(images) == pytest.approx(world.images[1:4], abs=1e-6)
    assert toy.embed_texts(["boot"])[0] == pytest.approx(world.texts["boot"], abs=1e-6)
    with pytest.raises(harness.ClipcheckError, match="give a list"):
        toy.embed_texts("boot")
    with pytest.raises(harness.ClipcheckError, match="precision"):
        harness.Model("some/model", precision="fp8")


def test_a_stored_run_is_a_table(world):
    case = world.shop().case("zero_shot")
    table = harness.read_metrics().set_index("metric")
    assert table.loc["top1", "value"] == case.metrics["top1"].value


@pytest.mark.parametrize("bad", [np.nan, 0])
def test_a_bad_vector_is_an_error_of_its_case_alone(world, bad):
    world.shop()
    Path("bad.json").write_text(
        Path("vectors.json")
        .read_text()
        .replace(str(world.images[5].tolist()), str([bad] * 16).replace("nan", "NaN"))
    )
    world.write({"it": {"kind": "zero_shot"}}, {"bad": model(table="bad.json"), "good": model()})
    broken, good = world.run().cases
    assert (broken.status, good.status, broken.metrics) == ("error", "measured", {})
    assert "5.png" in broken.message


def test_half_an_image_is_named_and_never_dropped(world):
    world.shop()
    Image.effect_noise((64, 64), 50).save("half.jpg")
    Path("photos/9.png").write_bytes(Path("half.jpg").read_bytes()[:1000])
    assert "9.png" in world.error("zero_shot")


def test_no_report_holds_a_path_of_this_machine(project):
    project.shop()
    elsewhere = project.folder.parent / "elsewhere"
    models = {"toy": model(), "lost": f"{elsewhere}/m.py:f"}
    datasets = {"gone": {"folder": str(project.folder / "gone")}}
    project.write(
        {"a": {"kind": "centroid_gap", "positive": "hat"}, "b": {"kind": "search", "data": "gone"}},
        models,
        datasets,
    )
    project.command(
        "run",
        project.suite.absolute(),
        "--update-baseline",
        "--results",
        project.folder / "results",
    )
    written = [path for path in Path("results").rglob("*") if path.is_file()]
    assert len(written) > 8
    assert [path for path in written if bytes(project.folder.parent) in path.read_bytes()] == []


def test_a_warm_rerun_imports_no_model_and_counts_cut_texts(project):
    tiny.clip(project.folder / "clip")
    project.table(
        range(0, 1_200_000, 100_000), label=["a", "b"] * 6, caption=["a photo " * 200, "a"] * 6
    )
    experiments = {
        "pairs": {"kind": "pair_similarity"},
        "sweep": {"kind": "pca_sweep"},
        "names": {"kind": "zero_shot"},
    }
    project.write(experiments, {"clip": "../clip"})
    cold = project.run()
    assert "6 texts were cut" in cold.cases[0].notes[0]
    script = (
        "import sys, harness\n"
        "assert harness.run_suite('suites/shop.yaml').verdict.passed\n"
        "print(*{'torch', 'transformers', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
    assert [case.metrics for case in harness.read_run(Path("results/latest")).cases] == [
        case.metrics for case in cold.cases
    ]
