"""Users' text appears as typed, and does nothing, in every output."""

import csv
import io
import re
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

from harness.records.exhibits import Table
from harness.reports.document import document
from harness.reports.drawing.svg import svg_of
from harness.reports.github import annotations, append_summary
from harness.reports.markdown import markdown_page, table_markdown
from harness.reports.pictures import Pictures
from harness.reports.read import read_run
from harness.reports.spreadsheet import csv_text
from harness.reports.terminal import inert, summary, table_text
from harness.reports.text import one_line, visible
from harness.reports.write import write_reports
from tests.reports import runs
from tests.reports.hostile import HOSTILE, PRINTABLE, Page, on_github, texts

# What GitHub looks for in each text node after parsing: mentions, issues, emoji, mathematics.
GITHUB_FILTERS = re.compile(r"(?<![^\W_])@[^\W_]|#\d|GH-\d|:[\w+-]+:|\$.*\$")


def markdown_of(text):
    run = runs.run_saying(text)
    return on_github(markdown_page(document(run, Pictures(run.thumbnails))))


def words(text):
    return " ".join(text.split())


def assert_only_text(page, plain, text):
    assert page.tags == plain.tags
    assert words(page.text) == words(plain.text.replace("PLAIN", visible(text)))
    assert not [node for node in page.prose if GITHUB_FILTERS.search(node)]


def assert_harmless_in_a_log(output):
    assert not [c for c in output if unicodedata.category(c) == "Cc" and c not in "\n\t"]
    assert "\u202e" not in output
    assert "##[" not in output
    assert not [line for line in output.splitlines() if line.lstrip().startswith("::")]


@pytest.mark.parametrize("text", PRINTABLE)
def test_printable_text_is_not_changed(text):
    assert visible(text) == text


def test_characters_that_act_are_spelt_out():
    assert visible("a\x1b[0m\u202e\r\nb\r") == "a\\x1b[0m\\u202e\nb\\r"


@pytest.mark.parametrize("text", HOSTILE)
def test_every_file_of_a_run(text, tmp_path):
    pages = {}
    for name, said in ("plain", "PLAIN"), ("hostile", text):
        run, folder = runs.run_saying(said), tmp_path / name
        run.suites[0].description = ""  # Its blank lines are meant to make paragraphs.
        run.cases[0].options = {}  # They are shown as JSON, quotes and all.
        write_reports(run, folder)
        append_summary(run, folder / "summary.md")
        assert read_run(folder) == run
        pages[name] = [on_github((folder / f).read_text()) for f in ("report.md", "summary.md")]
        pages[name].append(Page((folder / "report.html").read_text()))

    for page, plain in zip(pages["hostile"][:2], pages["plain"][:2], strict=True):
        assert_only_text(page, plain, text)
    assert pages["hostile"][2].tags == pages["plain"][2].tags
    (row,) = csv.DictReader(io.StringIO((tmp_path / "hostile/report.csv").read_text()))
    assert row["model"] == ("'" + text if text[0] in "=-@" else visible(text))


@pytest.mark.parametrize("text", HOSTILE)
def test_terminal_and_annotations(text):
    run = runs.run_saying(text)
    for width in 30, 80, 400:
        assert_harmless_in_a_log(summary(run, width, colour=False))
    assert one_line(text) in summary(run, 400, colour=False).replace("\\:", ":").replace("#\\", "#")
    for command in annotations(run, Path()):
        assert re.fullmatch(r"::error (\w+=[^:,\n]*,?)+::.*", command)
        assert_harmless_in_a_log(command[2:])


@pytest.mark.parametrize("text", ["$x$ $\\frac{$", "</text><script>", "_a 寿司 قطة", "a\n\x1b\0b"])
def test_figures(text):
    for chart in runs.charts(text):
        svg = ElementTree.fromstring(svg_of(chart, {}))
        written = [node.text for node in svg.iterfind(".//{*}text")]
        assert written.count(one_line(text)) >= 2, chart.type
        assert not svg.findall(".//{*}script")


@given(texts)
@settings(max_examples=400)
def test_any_text_in_a_markdown_table(text):
    def page(text):
        return on_github(table_markdown(Table(title="", columns=[text, "n"], rows=[[text, 1]])))

    assert_only_text(page(text), page("PLAIN"), text)


@given(texts.filter(lambda text: text.strip() and "\n\n" not in text))
@settings(max_examples=150)
def test_any_text_in_a_markdown_report(text):
    page = markdown_of(text)
    assert page.tags == markdown_of("PLAIN").tags
    assert not [node for node in page.prose if GITHUB_FILTERS.search(node)]


@given(texts)
@settings(max_examples=200)
def test_any_text_in_a_log(text):
    assert_harmless_in_a_log(inert(text))
    assert inert(inert(text)) == inert(text)
    assert_harmless_in_a_log(table_text(Table(title=text, columns=[text], rows=[[text]]), 5))


@given(texts)
@settings(max_examples=200)
def test_any_text_in_a_spreadsheet(text):
    written = csv_text([{"name": "a", text + "x": text + "x"}])
    for delimiter in ",;":
        cells = [c for row in csv.reader(io.StringIO(written), delimiter=delimiter) for c in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
