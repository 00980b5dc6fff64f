import pytest

from harness.errors import DataError
from tests.data.making import load, tar_of, write

SHARD = tar_of({"a.png": 1, "a.cls": "1", "a.npy": "", "._a.png": "", "b.png": 2, "b.cls": "0"})


def test_the_layout_of_clip_benchmark(tmp_path):
    files = {
        "set/classnames.txt": "cat\r\ndog\r\nowl\r\n",
        "set/zeroshot_classification_templates.txt": "a photo of a {c}.\nart of {c}\n",
        "set/test/nshards.txt": "1\n",
        "set/test/0.tar": SHARD,
        "set/train/0.tar": tar_of({"c.png": 3, "c.cls": "2"}),
    }
    samples = load(write(tmp_path, files), shards="set")
    assert (samples.texts("label"), samples.classes) == (["dog", "cat"], ["cat", "dog", "owl"])
    assert samples.templates == ["a photo of a {}.", "art of {}"]
    assert samples.notes == ["Passed over 1 file of another kind in the shards: a.npy."]
    assert load(tmp_path, shards="set", split="train").texts("label") == ["owl"]


def test_retrieval_shards_have_a_caption_a_line(tmp_path):
    shard = tar_of({"a.jpg": 1, "a.txt": "one\ntwo\n"})
    samples = load(write(tmp_path, {"dataset_type.txt": "retrieval", "0.tar": shard}), shards=".")
    assert (samples.ids, samples.texts("caption")) == (["a", "a"], ["one", "two"])


@pytest.mark.parametrize("pattern", ["p-{08..09}.tar", "p-*.tar", "."])
def test_keys_that_repeat_across_shards(tmp_path, pattern):
    write(tmp_path, {f"p-0{n}.tar": tar_of({"a.png": n}) for n in (8, 9)})
    assert load(tmp_path, shards=pattern).ids == ["p-08.tar/a", "p-09.tar/a"]


@pytest.mark.parametrize(
    ("files", "shards", "message"),
    [
        ({"0.tar": SHARD[:2048]}, ".", "0.tar is not a whole tar file"),
        ({"0.tar": SHARD[:600]}, ".", "0.tar is not a whole tar file"),
        ({"0.tgz": tar_of({"a.png": 1}, "w:gz")[:-20]}, ".", "not a whole gzip file"),
        ({"0.tar": SHARD, "nshards.txt": "2"}, ".", "says 2 shards, but there are 1"),
        ({"0.tar": SHARD}, "{0..2}.tar", "missing: 1.tar, 2.tar"),
        ({"0.tar": SHARD, "classnames.txt": "cat"}, ".", "label '1' is not among its 1 class"),
        ({"0.tar": tar_of({"a.txt": "x"})}, ".", "0.tar/a has no image"),
        ({"0.tar": tar_of({"a.jpg": 1, "a.mask.png": 2})}, ".", "name one with `image`"),
        ({"a/0.tar": SHARD, "b/0.tar": SHARD}, ".", "no `split` 'test'; choose from 'a', 'b'"),
    ],
)
def test_faulty_shards(tmp_path, files, shards, message):
    with pytest.raises(DataError, match=message):
        load(write(tmp_path, files), shards=shards)
