import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.data.survey import survey
from harness.errors import DataError
from tests.data.making import load, png, tar_of, write

FLAT = {f"img/{n}.jpg": n for n in range(4)}
NESTED = {f"{'ab'[n % 2]}/{n // 2}.jpg": n for n in range(4)}


def table(header, row):
    rows = [row.format(n=n, kind="ab"[n % 2], half=n // 2) for n in range(4)]
    return "\n".join([header, *rows])


def parquet(*seeds):
    saved = io.BytesIO()
    pq.write_table(pa.table({"img": [png(seed) for seed in seeds]}), saved)
    return saved.getvalue()


COCO = {
    "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(4)],
    "annotations": [{"image_id": n, "caption": "a"} for n in range(4)],
}
SHARD = tar_of({f"{n}.png": n for n in range(4)})
LAYOUTS = {
    "subfolders": (NESTED | {"README.txt": "Some photos of ours", "stats.csv": "a,b\nx,y"}, {}),
    "caption files": (FLAT | {f"img/{n}.txt": "a photo" for n in range(4)}, {}),
    "plain table": (
        FLAT | {"t.csv": table("Image,Label", "img/{n}.jpg,{kind}")},
        {"table": "t.csv"},
    ),
    "other names": (
        FLAT | {"t.csv": table("pic;Category;Text", "img\\{n}.JPG;{kind};hi")},
        {"table": "t.csv", "image": "pic", "label": "Category", "caption": "Text"},
    ),
    "stems and unknown names": (
        FLAT | {"t.csv": table("sku,price,colour,blurb", "{n},9{half},{kind},a nice thing")},
        {"table": "t.csv", "image": "img/{sku}.jpg", "label": "colour", "caption": "blurb"},
    ),
    "folder from a column": (
        NESTED | {"t.csv": table("file,label", "{half}.jpg,{kind}")},
        {"table": "t.csv", "image": "{label}/{file}"},
    ),
    "no header": (
        FLAT | {"t.txt": table("", "img/{n}.jpg {kind}")},
        {"table": "t.txt", "columns": ["column_1", "column_2"]}
        | {"image": "column_1", "label": "column_2"},
    ),
    "repeated ids": (
        FLAT | {"t.csv": table("id,image", "{kind},img/{n}.jpg")},
        {"table": "t.csv", "id": "image"},
    ),
    "metadata": (
        FLAT | {"img/metadata.csv": table("file_name,text", "{n}.jpg,hi")},
        {"caption": "text"},
    ),
    "coco": (FLAT | {"c.json": json.dumps(COCO)}, {"coco": "c.json", "image": "img/{file_name}"}),
    "shards": ({"a/0.tar": SHARD, "test/0.tar": SHARD}, {"shards": "test"}),
    "parquet": (
        {f"data/test-0000{n}-of-00002.parquet": parquet(n, n + 2) for n in range(2)}
        | {"data/dev-00000-of-00001.parquet": parquet(9)},
        {"table": "data/test-*.parquet", "image": "img"},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_keys_fit_and_load(tmp_path, layout):
    files, keys = LAYOUTS[layout]
    assert survey(write(tmp_path, files)).keys == keys
    assert len(set(load(tmp_path, folder=".", **keys).digests)) == 4


def test_splits_are_not_labels(tmp_path):
    files = {f"set/{split}/{name}": 1 for split in ("train", "val") for name in NESTED}
    assert survey(write(tmp_path, files)).inside == "set/val"


def test_a_folder_with_nothing_to_measure(tmp_path):
    with pytest.raises(DataError, match="no images"):
        survey(write(tmp_path, {"notes.txt": "hello"}))


def test_a_table_that_cannot_be_read_is_not_passed_over(tmp_path):
    with pytest.raises(DataError, match=r"t\.csv: it is not UTF-8"):
        survey(write(tmp_path, FLAT | {"t.csv": "image,é".encode("cp1252")}))
