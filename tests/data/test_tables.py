import csv
import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.data.tables import read_table
from harness.errors import DataError
from harness.storage import archives
from tests.data.making import load, write


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(content, name="t.csv", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(folder / name, **options).to_dict("list")

    return read


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("a,b\né,1".encode("cp1252"), "t.csv", "t.csv: it is not UTF-8 text.*`encoding`"),
        ("a,b\n1,2".encode("utf-16-le"), "t.csv", "`encoding`"),
        ("", "t.csv", "it is empty"),
        ("a,A \nx,y", "t.csv", "two columns are named 'A'"),
        ("image,b\nx,y\nx,y,z", "t.csv", "line 3 has 3 cells, but there are 2 columns"),
        ('image,b\nx,"y\nx,y\nx,y', "t.csv", "line 2 cannot be read"),
        ('image\tb\nx\t"open\ny\tshut"', "t.tsv", "line 2 .* look like other rows"),
        ("image b c\nx y z\nx z", "t.txt", "line 3 has 2 cells"),
        ("1 2.5\n3 4", "t.txt", "name its columns with `columns`"),
        ('{"a": 1}\n{"a": }', "t.jsonl", "line 2 is not valid JSON"),
        ('{"a": 1, "a": 2}', "t.json", "the key 'a' twice"),
        ("[1, 2]", "t.json", "one object for each sample"),
        ("[" * 100_000, "t.json", "nested too deeply"),
        ("a,b", "t.xlsx", "not a readable xlsx"),
        ("a,b", "t.parquet", "not a readable Parquet"),
        ("a,b", "t.xls", "save it as xlsx or CSV"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refusals(read, content, name, message):
    with pytest.raises(DataError, match=message):
        read(content, name, expected=["image"])


def test_one_column_keeps_its_spaces(read):
    assert read("image\na b.jpg\nc d.jpg", expected=["image"]) == {"image": ["a b.jpg", "c d.jpg"]}


def test_unquoted_tsv_keeps_its_quotes(read):
    table = read('a\tb\nx\t"Free" sign\ny\t"open\n', "t.tsv")
    assert table["b"] == ['"Free" sign', '"open']


def test_expected_names_come_back_as_given(read):
    assert read("Grades\nQuery;ID\nq;1", expected=["query", "id"]) == {"query": ["q"], "id": ["1"]}


def test_a_title_is_passed_over_with_no_names_to_go_by(read):
    assert read("Photos\na,b\nx,y\nz,w") == {"a": ["x", "z"], "b": ["y", "w"]}


def test_json_numbers_stay_as_typed(read):
    assert read('[{"a": 1.10}, {"a": 12345678901234567890}]', "t.json") == {
        "a": ["1.10", "12345678901234567890"]
    }


def test_a_workbook_that_unpacks_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 0)
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("xl/sharedStrings.xml", bytes(5_000_000))
    with pytest.raises(DataError, match="more than the limit"):
        read(saved.getvalue(), "t.xlsx")


CELLS = st.text('ab1 ,;|"\né', min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_csv_writes_is_read_back(read, rows, separator):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([("image", "label"), *rows])
    table = read(saved.getvalue(), expected=["image", "label"])
    assert list(zip(table["image"], table["label"], strict=True)) == rows


def texts_or_message(read, content, name):
    try:
        return all(
            isinstance(cell, str) for cells in read(content, name).values() for cell in cells
        )
    except DataError as error:
        return name in str(error)


PIECES = [*'a1,;|" \t\r\n[]{}:\\\ufeff', '"a"', '"\\ud800"', "null", '{"a":', '[{"b":[']


@pytest.mark.parametrize("name", ["t.csv", "t.json"])
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.binary(max_size=40))
def test_any_text_gives_a_table_or_a_message(read, name, content):
    assert texts_or_message(read, content, name)


CELL_PIECES = ["a.png", "A.PNG", "b.png", "", "1", "1,5", "x", "X", "x|y", '["x", "y"]', "..", "/"]


@given(
    st.permutations(["image", "label", "caption", "id", "price"]),
    st.lists(st.lists(st.sampled_from(CELL_PIECES), min_size=4, max_size=4), max_size=4),
    st.sampled_from(
        [{}, {"per_label": 1}, {"labels": ["x"]}, {"extremes": {"by": "price", "n": 1}}]
    ),
)
def test_any_table_gives_whole_samples_or_a_message(tmp_path_factory, header, rows, keys):
    saved = io.StringIO()
    place = header.index("image")
    csv.writer(saved).writerows([header, *([*row[:place], "a.png", *row[place:]] for row in rows)])
    home = write(tmp_path_factory.getbasetemp(), {"a.png": 1, "any.csv": saved.getvalue()})
    try:
        samples = load(home, table="any.csv", **keys)
    except DataError as error:
        outcome = str(error).startswith("dataset 'd': ")
    else:
        labels = {label for cell in samples.lists("label") for label in cell}
        outcome = labels <= set(samples.classes) and (keys or len(samples) >= len(rows))
    assert outcome


def whole_file(name):
    saved = io.BytesIO()
    if name == "t.parquet":
        pq.write_table(pa.table({"a": ["x", "y"], "b": [[1], [2, 3]]}), saved)
    else:
        book = openpyxl.Workbook()
        book.active.append(["a", "b"])
        book.save(saved)
    return bytearray(saved.getvalue())


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
@given(st.floats(0, 0.999), st.integers(1, 255))
def test_any_damage_gives_a_table_or_a_message(read, name, place, flipped):
    content = whole_file(name)
    content[int(place * len(content))] ^= flipped
    assert texts_or_message(read, bytes(content), name)
