"""One dataset gives the same samples from every source and every way of saving it."""

import csv
import io
import json
import pickle
import unicodedata

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.storage.hashing import digest
from tests.data.making import load, png, serving, tar_of, write

HEADER = ["image", "label", "caption", "price"]
ROWS = [
    ["007/a b.png", "007", 'a "spy", in a suit; armed', 1250000],
    ["NA/café.png", "NA", "un café | crème", 980.5],
    ["None/c.png", "None", "nothing at all", 12500],
    ["no/d.png", "no", "a red light", -3.25],
]
PATHS, LABELS, CAPTIONS, PRICES = map(list, zip(*ROWS, strict=True))
IMAGES = [png(seed) for seed in range(4)]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSON_LINES = "\n".join(map(json.dumps, RECORDS))


@pytest.fixture
def photos(tmp_path):
    return write(tmp_path, dict(zip(PATHS, IMAGES, strict=True)))


def check(samples, ids=PATHS, priced=True):
    assert samples.digests == [digest(image) for image in IMAGES]
    assert [pickle.loads(pickle.dumps(image)).read() for image in samples.images] == IMAGES
    assert samples.texts("label") == samples.classes == LABELS
    assert samples.texts("caption") == CAPTIONS
    assert samples.lists("caption") == [[caption] for caption in CAPTIONS]
    assert samples.ids == ids
    if priced:
        assert samples.numbers("price").tolist() == PRICES


def text(rows=ROWS, header=HEADER, **dialect):
    saved = io.StringIO()
    csv.writer(saved, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return saved.getvalue()


def changed(column, change):
    place = HEADER.index(column)
    return [[*row[:place], change(row[place]), *row[place + 1 :]] for row in ROWS]


def german(price):
    return f"{price:,} €".translate(str.maketrans(",.", ".,"))


SAVED_FORMS = {
    "clean": text(),
    "byte-order mark": "\ufeff" + text(quoting=csv.QUOTE_ALL),
    "CRLF": text(lineterminator="\r\n"),
    "CR": text(lineterminator="\r"),
    "semicolons and decimal commas": text(changed("price", german), delimiter=";"),
    "separator hint": "sep=;\n" + text(delimiter=";"),
    "tabs": text(delimiter="\t"),
    "spaces": text(delimiter=" "),
    "title": "Our photos, March\n\nby the shop,,,\n" + text(),
    "title that is a column's name": "Image\n" + text(),
    "empty rows": "\n" + text().replace("\n", "\n,,,\n\n"),
    "header spelling": text(header=[" Image", "LABEL ", "Caption\u00a0", " price "]),
    "spaces in cells": text([[f" {cell} " for cell in row] for row in ROWS]),
    "file name case": text(changed("image", str.upper)),
    "dollars": text(changed("price", lambda price: f"${price:,}")),
    "backslashes": text(changed("image", lambda path: ".\\" + path.replace("/", "\\"))),
    "decomposed accents": text(changed("image", lambda path: unicodedata.normalize("NFD", path))),
    "index column": text([[n, *row] for n, row in enumerate(ROWS)], ["", *HEADER]),
    "trailing separators": text().replace("\n", ",,\n"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_text_table(photos, form):
    check(load(write(photos, {"t.csv": SAVED_FORMS[form]}), table="t.csv"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_declared_encoding(photos, encoding):
    write(photos, {"t.csv": text().encode(encoding)})
    check(load(photos, table="t.csv", encoding=encoding))


def test_no_header(photos):
    check(load(write(photos, {"t.csv": text(ROWS[1:], ROWS[0])}), table="t.csv", columns=HEADER))


def test_columns_that_repeat_the_header(photos):
    check(load(write(photos, {"t.csv": text()}), table="t.csv", columns=HEADER))


def test_absolute_paths(photos):
    write(photos, {"t.csv": text(changed("image", lambda path: photos / path))})
    check(load(photos, table=str(photos / "t.csv")))


def test_decomposed_names_on_disk(tmp_path):
    names = [unicodedata.normalize("NFD", path) for path in PATHS]
    write(tmp_path, {"t.csv": text(), **dict(zip(names, IMAGES, strict=True))})
    check(load(tmp_path, table="T.CSV"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", json.dumps(RECORDS, indent=2)),
        ("t.json", json.dumps({"version": 1, "data": RECORDS})),
        ("t.json", JSON_LINES),
        ("t.jsonl", "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n")),
        ("t.jsonl", JSON_LINES.replace('"label"', '"Label "', 1)),
    ],
)
def test_json(photos, name, content):
    check(load(write(photos, {name: content}), table=name))


def test_workbook(photos):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Photos")
    for row in [["Our photos"], [], HEADER, *ROWS]:
        sheet.append([None, *row])
    sheet["C4"], sheet["C4"].number_format = 7, "000"
    sheet["H5"] = "a remark"
    book.save(photos / "t.xlsx")
    samples = load(photos, table="t.xlsx")
    check(samples)
    assert "Passed over 1 sheet beside 'Photos': 'Sheet'." in samples.notes


def test_items(photos):
    check(load(photos, items=RECORDS))


def test_folder_with_caption_files(photos):
    files = zip(PATHS, CAPTIONS, strict=True)
    write(photos, {path[:-3] + "TXT": f"\ufeff{caption}\r\n" for path, caption in files})
    check(load(photos), priced=False)


@pytest.mark.parametrize(("name", "content"), [("csv", text()), ("jsonl", JSON_LINES)])
def test_folder_with_metadata(photos, name, content):
    check(load(write(photos, {f"metadata.{name}": content.replace("image", "file_name")})))


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (PATHS, PATHS),
        ([{"bytes": None, "path": path} for path in PATHS], PATHS),
        (IMAGES, list("1234")),
        ([{"bytes": image, "path": "x.png"} for image in IMAGES], list("1234")),
    ],
)
def test_parquet(photos, cells, ids):
    table = pa.table({"image": cells, "label": range(4), "caption": CAPTIONS, "price": PRICES})
    if isinstance(cells[0], dict):
        kind = pa.struct({"bytes": pa.binary(), "path": pa.string()})
        table = table.set_column(0, "image", pa.array(cells, kind))
    features = {"label": {"_type": "ClassLabel", "names": LABELS}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(metadata), photos / "t.parquet", row_group_size=3)
    check(load(photos, table="t.parquet"), ids)


@pytest.mark.parametrize(("ending", "mode"), [("tar", "w"), ("tar.gz", "w:gz")])
def test_shards(tmp_path, ending, mode):
    for shard, rows in {2: [0, 1], 10: [2, 3]}.items():
        files = {}
        for n in rows:
            files |= {f"s{n}.png": IMAGES[n], f"s{n}.cls": str(n), f"s{n}.txt": CAPTIONS[n]}
            files[f"s{n}.json"] = json.dumps({"price": PRICES[n]})
        write(tmp_path, {f"test/{shard}.{ending}": tar_of(files, mode)})
    write(tmp_path, {"classnames.txt": "\n".join(LABELS) + "\n"})
    check(load(tmp_path, shards="."), ["s0", "s1", "s2", "s3"])


def test_coco(photos):
    document = {
        "images": [{"id": 9 - n, "file_name": path} for n, path in enumerate(PATHS)],
        "annotations": [{"image_id": 9 - n, "caption": CAPTIONS[n]} for n in (2, 0, 3, 1)],
    }
    samples = load(write(photos, {"c.json": json.dumps(document)}), coco="c.json")
    assert (samples.ids, samples.texts("caption")) == (PATHS, CAPTIONS)
    assert samples.digests == [digest(image) for image in IMAGES]


def test_download(tmp_path):
    files = {f"top/My Data/{path}": image for path, image in zip(PATHS, IMAGES, strict=True)}
    archive = tar_of({**files, "top/My Data/t.csv": text()}, "w:gz")
    with serving({"/data.tgz": archive}) as (url, _):
        check(load(tmp_path, download=f"{url}/data.tgz", folder="top/My Data", table="t.csv"))


def test_urls(tmp_path):
    with serving({f"/{n}": image for n, image in enumerate(IMAGES)}) as (url, _):
        urls = [f"{url}/{n}" for n in range(4)]
        items = [record | {"image": urls[n]} for n, record in enumerate(RECORDS)]
        check(load(tmp_path, items=items), urls)


@pytest.fixture
def hugging_face(monkeypatch):
    library = pytest.importorskip("datasets")
    monkeypatch.setattr(library.config, "HF_HUB_OFFLINE", True)
    return library


def test_hub_imagefolder(photos, hugging_face):
    write(photos, {"metadata.jsonl": JSON_LINES.replace("image", "file_name")})
    check(load(photos, hub="."))


@pytest.mark.parametrize("saved_as", ["parquet", "arrow"])
def test_hub_with_class_names(tmp_path, hugging_face, saved_as):
    columns = {"img": IMAGES, "label": range(4), "caption": CAPTIONS, "price": PRICES}
    test = (
        hugging_face.Dataset.from_dict(columns)
        .cast_column("img", hugging_face.Image())
        .cast_column("label", hugging_face.ClassLabel(names=LABELS))
    )
    splits = hugging_face.DatasetDict(train=test.select([0]), test=test)
    if saved_as == "arrow":
        splits.save_to_disk(tmp_path / "set")
    else:
        for name, split in splits.items():
            split.to_parquet(tmp_path / "set" / "data" / f"{name}-00000-of-00001.parquet")
    check(load(tmp_path, hub="set"), list("1234"))
    assert len(load(tmp_path, hub="set", split="train")) == 1
