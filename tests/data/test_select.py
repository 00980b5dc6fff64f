import pytest

from harness.errors import DataError
from tests.data.making import datasets, load, write

TABLE = """image,kind,price,zip,tags
1.png,cat,5,a,x|y
2.png,dog,1,A,"[""p|q"", ""r""]"
3.png,cat,1,b,
4.png,owl,9,b,z
5.png,cat,1,c,z
6.png,dog,9,c,z
"""
ALL = {"table": "t.csv", "label": "Kind"}


@pytest.fixture
def home(tmp_path):
    return write(tmp_path, {"t.csv": TABLE, **{f"{n}.png": n for n in range(1, 7)}})


def numbers_of(samples):
    return "".join(id[0] for id in samples.ids)


@pytest.mark.parametrize(
    ("keys", "rows", "classes"),
    [
        ({"limit": 1}, "1", ["cat", "dog", "owl"]),
        ({"per_label": 1}, "124", ["cat", "dog", "owl"]),
        ({"labels": ["OWL", "dog"]}, "246", ["owl", "dog"]),
        ({"labels": ["cat", "dog"], "per_label": 2, "limit": 3}, "123", ["cat", "dog"]),
        ({"extremes": {"by": "price", "n": 2, "labels": ["lo", "hi"]}}, "2346", ["lo", "hi"]),
        ({"labels": ["cat"], "extremes": {"by": "price", "n": 1}}, "31", ["low", "high"]),
    ],
)
def test_filters(home, keys, rows, classes):
    suite = datasets(home, all=ALL, direct=ALL | keys, derived={"from": "all", **keys})
    for samples in map(suite.load, ["direct", "derived"]):
        assert (numbers_of(samples), samples.classes) == (rows, classes)
        assert samples.digests == [suite.load("all").digests[int(row) - 1] for row in rows]


def test_a_chain_of_from(home):
    ends = {"from": "all", "extremes": {"by": "price", "n": 2}}
    suite = datasets(home, all=ALL, ends=ends, zips={"from": "ends", "group": "zip", "limit": 3})
    samples = suite.load("zips")
    assert samples.texts("label") == ["low", "low", "high"]
    assert samples.texts("group") == ["A", "b", "b"]


def test_groups_that_differ_in_case_are_one(home):
    assert load(home, **ALL, group="zip").texts("group")[:2] == ["a", "a"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"labels": ["cats"]}, "dataset 'd': there is no label 'cats'; did you mean 'cat'"),
        ({"label": "kinds"}, "no column 'kinds'; did you mean 'kind'"),
        ({"label": None, "per_label": 1}, "`per_label` needs labels"),
        ({"label": "zip"}, "'A' and 'a' differ only in case"),
        ({"extremes": {"by": "price", "n": 4}}, "needs 8 rows"),
        ({"extremes": {"by": "zip", "n": 1}}, "the zip of row 1 is 'a', which is not a number"),
        ({"labels": ["cat"], "limit": 9, "id": "kind"}, "different images share the id cat"),
    ],
)
def test_refusals(home, keys, message):
    with pytest.raises(DataError, match=message):
        load(home, **ALL | keys)


def test_extremes_of_one_value_are_refused(home):
    items = [{"image": f"{n}.png", "price": "3"} for n in (1, 2)]
    with pytest.raises(DataError, match="both ends"):
        load(home, items=items, extremes={"by": "price", "n": 1})


def test_labels_that_differ_in_spaces_are_one(home):
    spellings = ["red car", " red  car", "red\u00a0car "]
    samples = load(home, items=[{"image": "1.png", "label": label} for label in spellings])
    assert samples.texts("label") == ["red car"] * 3


def test_lists_in_a_text_table(home):
    assert load(home, **ALL).lists(" Tags")[:4] == [["x", "y"], ["p|q", "r"], [], ["z"]]


def test_a_bar_is_text_where_a_source_has_lists(home):
    items = [{"image": "1.png", "negative": "a|b"}, {"image": "2.png", "negative": ["c", "d"]}]
    assert load(home, items=items).lists("negative") == [["a|b"], ["c", "d"]]


def test_several_labels(home):
    write(home, {"m.csv": "image,label\n1.png,cat|dog\n2.png,owl"})
    plain = load(home, table="m.csv")
    assert plain.classes == ["cat|dog", "owl"]
    assert "label_separator" in plain.notes[0]
    split = load(home, table="m.csv", label_separator="|")
    assert split.classes == ["cat", "dog", "owl"]
    assert split.lists("label") == [["cat", "dog"], ["owl"]]
    with pytest.raises(DataError, match=r"gives 1\.png several labels"):
        split.texts("label")
    assert load(home, table="m.csv", label_separator="|", labels=["dog"]).texts("label") == ["dog"]


def test_a_list_of_captions_repeats_the_image(home):
    items = [{"image": "1.png", "caption": ["a", "b"]}, {"image": "2.png", "caption": "c"}]
    samples = load(home, items=items)
    assert (numbers_of(samples), samples.texts("caption"), samples.notes) == ("112", [*"abc"], [])


def test_take(home):
    samples = load(home, **ALL)
    taken = samples.take([3, 0, 3]).take([1, 2])
    assert (numbers_of(taken), taken.numbers("price").tolist()) == ("14", [5, 9])
    assert [image.read() for image in taken.images] == [samples.images[n].read() for n in (0, 3)]
    assert (taken.digests[1], taken.classes) == (samples.digests[3], samples.classes)


def test_missing_columns_and_cells_are_named(home):
    samples = load(home, **ALL)
    assert samples.has("PRICE")
    assert not samples.has("caption")
    with pytest.raises(DataError, match="did you mean 'price'"):
        samples.numbers("prize")
    with pytest.raises(DataError, match=r"has no tags for 3\.png"):
        samples.texts("tags")
