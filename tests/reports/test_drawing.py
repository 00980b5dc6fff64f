import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from harness.records.exhibits import Bars, Curve, Distributions, Matrix, Scatter, Series
from harness.reports.drawing.svg import svg_of
from harness.reports.drawing.theme import labels
from harness.reports.pictures import Pictures
from tests.reports import runs

PLANE = {"title": "t", "x_axis": "x", "y_axis": "y"}
GRID = {"title": "t", "row_axis": "r", "column_axis": "c", "value_axis": "v"}
POINT = Series(name="a", x=[1], y=[1], intervals=[(1, 1)])


def texts(chart):
    return list(ElementTree.fromstring(svg_of(chart, {})).iterfind(".//{*}text"))


def test_a_hundred_bars_each_have_a_name_with_room_for_it():
    names = [f"class {i}" for i in range(100)]
    chart = Bars(title="t", axis="accuracy", labels=names, values=[0.5] * 100)
    heights = {node.text: float(node.get("y")) for node in texts(chart) if node.text in names}
    assert min(heights[names[i + 1]] - heights[names[i]] for i in range(99)) > 11


def test_a_small_matrix_has_its_numbers_in_their_cells():
    chart = Matrix(**GRID, rows=["a", "b"], columns=["c", "d"], values=[[71, 13], [0, 97]])
    at = {n.text: (float(n.get("x")), float(n.get("y"))) for n in texts(chart) if n.get("x")}
    assert at["13"][0] == pytest.approx(at["d"][0])
    assert at["13"][1] == pytest.approx(at["a"][1], abs=3)


def test_logarithmic_axes_have_plain_numbers():
    series = [Series(name="a", x=[1e5, 5e6], y=[1e5, 5e6])]
    assert "1,000,000" in [node.text for node in texts(Scatter(**PLANE, series=series, log=True))]


@pytest.mark.parametrize(
    "chart",
    [
        Bars(title="t", axis="x", labels=[], values=[]),
        Curve(**PLANE, series=[]),
        Curve(**PLANE, series=[POINT], log_x=True),
        Curve(**PLANE, series=[Series(name="a", x=[0, 1, 10], y=[1, 1, 1])], log_x=True),
        Scatter(**PLANE, series=[POINT], diagonal=True),
        Distributions(title="t", axis="x", edges=[1, 1], counts={"a": [4]}),
        Matrix(**GRID, rows=["a"], columns=["a"], values=[[0]]),
        Matrix(**GRID, rows=["a", "b"], columns=["a"], values=[[0.5], [0.5]]),
    ],
    ids=lambda chart: chart.type,
)
def test_charts_with_next_to_nothing_in_them(chart):
    assert {"x", "c"} & {node.text for node in texts(chart)}


def test_a_figure_has_no_date_and_no_address_to_fetch():
    svg = svg_of(runs.photo_map(), runs.THUMBNAILS).decode()
    assert "date" not in re.sub(r'"data:[^"]*"', "", svg)
    assert {link[:5] for link in re.findall(r'href="([^#"][^"]*)', svg)} == {"data:"}


def test_other_data_or_another_photo_is_another_figure():
    def drawn(chart, thumbnails):
        return Pictures(thumbnails).figure(chart).picture.content

    assert drawn(runs.bars("a"), {}) != drawn(runs.bars("b"), {})
    one, other = ({"shirt": runs.thumbnail(seed)} for seed in (1, 2))
    assert drawn(runs.photo_map(), one) != drawn(runs.photo_map(), other)


def test_long_labels_lose_their_shared_start_first():
    names = ["a studio photo of a small owl", "a studio photo of a small otter"]
    assert labels(names, 20) == ["…owl", "…otter"]
    assert labels(names, 40) == names


@given(st.lists(st.text("ab 寿", max_size=40), max_size=12, unique=True))
def test_labels_fit_and_stay_distinct(names):
    cut = labels(names, 12)
    assert len(set(cut)) == len(names)
    assert all(cell_len(label) <= 12 for label in cut)
