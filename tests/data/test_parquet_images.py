import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.data import parquet_images
from harness.errors import DataError
from harness.storage.hashing import digest
from tests.data.making import let_stamps_settle, load


def blobs(count, size=1000, seed=0):
    random = np.random.default_rng(seed)
    return [random.bytes(size) for _ in range(count)]


@pytest.fixture
def passes(monkeypatch):
    """The row groups that were opened. Little is held, so that batches are let go."""
    monkeypatch.setattr(parquet_images, "_BATCH_BYTES", 10_000)
    monkeypatch.setattr(parquet_images, "_HELD_BYTES", 50_000)
    opened, batches = [], parquet_images.RowGroup.batches
    monkeypatch.setattr(
        parquet_images.RowGroup, "batches", lambda g: opened.append(g.number) or batches(g)
    )
    return opened


def test_any_order_from_many_threads(tmp_path, passes):
    images = blobs(300)
    for part in range(2):
        table = pa.table({"photo": images[part * 150 :][:150]})
        pq.write_table(table, tmp_path / f"test-{part}.parquet", row_group_size=70)
    samples = load(tmp_path, table="test-*.parquet")
    order = np.random.default_rng(0).permutation(300)
    with ThreadPoolExecutor(4) as pool:
        read = list(pool.map(lambda image: image.read(), samples.take(order).images))
    assert read == [images[row] for row in order]
    assert samples.digests == [digest(image) for image in images]


def test_a_warm_load_reads_no_image_and_a_pass_reads_each_once(tmp_path, passes):
    pq.write_table(pa.table({"image": blobs(300)}), tmp_path / "t.parquet", row_group_size=100)
    let_stamps_settle()
    load(tmp_path, table="t.parquet")
    passes.clear()
    samples = load(tmp_path, table="t.parquet")
    assert passes == []
    assert [digest(image.read()) for image in samples.images] == samples.digests
    assert passes == [0, 1, 2]


def test_images_are_never_all_in_memory(tmp_path, passes):
    table = pa.table({"image": blobs(400, 50_000)})
    pq.write_table(table, tmp_path / "t.parquet", write_batch_size=1, use_dictionary=False)
    del table
    load(tmp_path, table="t.parquet")
    before, peak = pa.total_allocated_bytes(), 0
    tracemalloc.start()
    for image in load(tmp_path, table="t.parquet").images:
        image.read()
        peak = max(peak, pa.total_allocated_bytes() - before)
    peak += tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * 50_000 / 3


def test_a_rewritten_file_is_read_afresh(tmp_path):
    for seed in range(2):
        images = blobs(3, seed=seed)
        pq.write_table(pa.table({"image": images}), tmp_path / "t.parquet")
        let_stamps_settle()
        samples = load(tmp_path, table="t.parquet")
        assert (samples.images[0].read(), samples.digests[0]) == (images[0], digest(images[0]))


def test_rows_with_no_image_are_listed(tmp_path):
    pq.write_table(pa.table({"image": [b"a", None, b""]}), tmp_path / "t.parquet")
    with pytest.raises(DataError, match="no image in row 2, 3"):
        load(tmp_path, table="t.parquet")


def test_classes_that_share_a_name_stay_apart(tmp_path):
    features = {"label": {"_type": "ClassLabel", "names": ["crane", "owl", "Crane"]}}
    table = pa.table({"image": blobs(3), "label": [2, 0, -1], "vector": [[0.5]] * 3})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(metadata), tmp_path / "t.parquet")
    samples = load(tmp_path, table="t.parquet")
    assert samples.lists("label") == [["Crane (2)"], ["crane (0)"], []]
    assert samples.classes == ["crane (0)", "owl", "Crane (2)"]
    assert samples.wordings == {"crane (0)": "crane", "Crane (2)": "Crane"}
