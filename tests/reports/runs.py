"""Run records built by hand."""

import base64
import io

import numpy as np
from PIL import Image

from harness.records.exhibits import (
    Bars,
    Curve,
    Distributions,
    Gallery,
    Matrix,
    Photo,
    Scatter,
    Series,
    Table,
)
from harness.records.run import (
    CaseRecord,
    Change,
    Check,
    DataRecord,
    Environment,
    Hardware,
    Metric,
    ModelRecord,
    RunRecord,
    SuiteRecord,
    Verdict,
)

SUITE = "suites/shop.yaml"


def thumbnail(seed):
    pixels = np.random.default_rng(seed).integers(0, 255, (3, 4, 3), dtype=np.uint8)
    jpeg = io.BytesIO()
    Image.fromarray(pixels).resize((160, 120)).save(jpeg, "JPEG")
    return base64.b64encode(jpeg.getvalue()).decode()


THUMBNAILS = {name: thumbnail(seed) for seed, name in enumerate(["boot", "coat", "shirt"])}


def case(experiment="categories", model="siglip", status="passed", value=0.93, **fields):
    top1 = Metric(value=value, interval=(value - 0.03, value + 0.02), direction="higher")
    defaults = {
        "suite": SUITE,
        "kind": "zero_shot",
        "headline": "top1",
        "metrics": {} if status in ("error", "skipped") else {"top1": top1},
        "models": [ModelRecord(name=model, id=f"acme/{model}", revision="7fd15f0", backend="auto")],
        "data": [DataRecord(name="catalogue", samples=200, fingerprint="0a1b2c3d")],
    }
    return CaseRecord(experiment=experiment, model=model, status=status, **defaults | fields)


def failed_case(experiment="colours", **fields):
    message = "top1 is 0.871, below the minimum 0.90\nmost confused: boot → coat (21)"
    change = Change(before=0.921, delta=-0.05, interval=(-0.08, -0.02))
    defaults = {
        "message": message,
        "line": 12,
        "metrics": {"top1": Metric(value=0.871, interval=(0.83, 0.9), change=change)},
        "checks": [Check(type="threshold", status="failed", message=message, line=17)],
    }
    return case(experiment, status="failed", **defaults | fields)


def timing(model, speed, tuned=False, experiment="speed", modality="image"):
    return case(
        experiment,
        model,
        "measured",
        kind="throughput",
        headline="items_per_second",
        metrics={"items_per_second": Metric(value=speed, direction="higher")},
        options={"modality": modality},
        models=[ModelRecord(name=model, id=f"acme/{model}", backend="auto", tuned=tuned)],
    )


def run(*cases, complete=True, publish_photos=False, **verdict):
    green = complete and all(case.status not in ("failed", "error") for case in cases)
    return RunRecord(
        complete=complete,
        verdict=Verdict(**{"passed": green} | verdict),
        suites=[SuiteRecord(path=SUITE, title="Product photos", publish_photos=publish_photos)],
        cases=list(cases),
        environment=Environment(
            command="clipcheck run suites/shop.yaml",
            platform="Linux x86_64",
            hardware=Hardware(processor="Acme 9000", instruction_sets=["avx2"], cores=2),
            versions={"clipcheck": "0.1.0", "torch": "2.13.0"},
        ),
        thumbnails=THUMBNAILS,
    )


def gallery(text="taken for a coat", mistakes=True):
    photos = [
        Photo(name="boot/1.jpg", caption=text, thumbnail="boot", right=False),
        Photo(name="coat/2.jpg", caption="a long coat", thumbnail="coat", right=True),
    ]
    return Gallery(title="Worst mistakes", rows=[("boots", photos)], mistakes=mistakes)


def photo_map():
    series = [Series(name="all", x=[0, 1], y=[1, 0])]
    return Scatter(title="Map", x_axis="x", y_axis="y", series=series, photos=[(0, 1, "shirt")])


def bars(text="boot"):
    return Bars(
        title="Accuracy by class",
        axis=text,
        labels=[text, "coat"],
        values=[0.9, 0.6],
        intervals=[(0.8, 0.95), None],
        marked=[0],
        marked_as=text,
    )


def charts(text="boot"):
    """One chart of each type, with this text wherever a user's may stand."""
    series = [
        Series(name=text, x=[2, 5, 10], y=[0.7, 0.8, 0.9], intervals=[(0.6, 0.8), None, (0.8, 1)]),
        Series(name="other", x=[2, 5, 10], y=[0.6, 0.85, 0.95]),
    ]
    plane = {"title": text, "x_axis": text, "y_axis": text, "series": series}
    axes = {"row_axis": text, "column_axis": text, "value_axis": text}
    names = [text, "coat"]
    return [
        bars(text),
        Curve(**plane, log_x=True),
        Scatter(**plane, diagonal=True, log=True),
        Distributions(title=text, axis=text, edges=[0, 1, 2], counts={text: [3, 1], "b": [1, 4]}),
        Matrix(title=text, **axes, rows=names, columns=names, values=[[9, 1], [0, 7]]),
    ]


def run_saying(text):
    """A failing run with this text wherever a user's may stand, charts aside."""
    exhibits = [
        Table(title=text, columns=[text, "n"], rows=[[text, 1]]),
        Table(title=text, columns=[text], rows=[[text]] * 13),
        Gallery(title=text, rows=[(text, [Photo(name=text, caption=text, thumbnail="boot")])]),
    ]
    metric = Metric(value=0.5, interval=(0.4, 0.6))
    failed = case(
        text,
        text,
        "failed",
        suite=text,
        kind=f"k{text}",
        title=text,
        message=text,
        summary=text,
        headline=text,
        metrics={text: metric},
        checks=[Check(type="threshold", status="failed", message=text)],
        notes=[text],
        options={text: text},
        exhibits=exhibits,
        models=[ModelRecord(name=text, id=text, revision=text, backend=text, notes=[text])],
        data=[DataRecord(name=text, samples=1, fingerprint=text, notes=[text])],
    )
    record = run(failed, problems=[text], notes=[text], deselected=[text], not_reached=[text])
    record.suites = [SuiteRecord(path=text, title=text, description=text)]
    record.environment.command = text
    return record


PAGES = {"report.json", "report.md", "report.html", "report.csv"}


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}


def illustrated(**options):
    shown = case(exhibits=[gallery(), photo_map()], outcomes="outcomes/a.npz")
    return run(shown, **options)
