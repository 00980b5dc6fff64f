import json
import subprocess
import sys

import pytest

from harness.errors import ClipcheckError
from harness.records.run import RunRecord, SuiteRecord
from harness.reports import write
from harness.reports.write import publish, read_run, write_reports
from tests.reports import runs
from tests.reports.hostile import on_github

PAGES = {"report.json", "report.md", "report.html", "report.csv"}


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}


def illustrated(**options):
    case = runs.case(exhibits=[runs.gallery(), runs.photo_map()], outcomes="outcomes/a.npz")
    return runs.run(case, **options)


@pytest.fixture
def written(monkeypatch):
    names, real = [], write.write_atomically
    monkeypatch.setattr(
        write, "write_atomically", lambda file, data: (names.append(file.name), real(file, data))
    )
    return names


def test_a_run_is_read_back_and_its_pictures_are_where_the_page_says(tmp_path):
    write_reports(illustrated(), tmp_path)
    assert read_run(tmp_path) == read_run(tmp_path / "report.json") == illustrated()
    assert json.loads((tmp_path / "report.json").read_text())["schema"] == 1
    sources = on_github((tmp_path / "report.md").read_text()).values("src")
    assert len(sources) == 3
    assert set(files(tmp_path)) == PAGES | set(sources)


def test_the_record_is_complete_only_while_the_other_files_match_it(tmp_path, written):
    write_reports(illustrated(), tmp_path)
    assert written[-1] == "report.json"
    written.clear()
    write_reports(RunRecord(complete=False), tmp_path)
    assert written[0] == "report.json"
    assert set(written) == PAGES


def test_the_start_of_a_run_leaves_no_old_green_page(tmp_path):
    write_reports(runs.run(runs.case()), tmp_path)
    write_reports(RunRecord(complete=False), tmp_path)
    assert not read_run(tmp_path).complete
    assert not [name for name, content in files(tmp_path).items() if b"siglip" in content]


def test_stale_pictures_go_and_other_files_stay(tmp_path):
    write_reports(illustrated(), tmp_path)
    others = {"figures/mine-0123456789ab.svg", "photos/me.jpg", "outcomes/a.npz"}
    (tmp_path / "outcomes").mkdir()
    for name in others:
        (tmp_path / name).write_text("mine")
    write_reports(runs.run(runs.case()), tmp_path)
    assert set(files(tmp_path)) == PAGES | others


def test_another_process_writes_the_same_bytes_and_needs_matplotlib_only_once(tmp_path):
    run = runs.run(runs.case(exhibits=[*runs.charts(), runs.photo_map()]))
    write_reports(run, tmp_path / "here")
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 9\ntext.usetex: True\n")
    script = (
        "import pathlib, sys; from harness.reports.write import *;"
        "write_reports(read_run('here'), pathlib.Path(sys.argv[1]));"
        "print('matplotlib' in sys.modules)"
    )

    def imports_matplotlib(folder, setup=""):
        command = [sys.executable, "-c", setup + script, folder]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    assert imports_matplotlib("warm") == "False"
    assert imports_matplotlib("cold", "import os; os.environ['CLIPCHECK_CACHE'] = 'c';") == "True"
    assert files(tmp_path / "here") == files(tmp_path / "warm") == files(tmp_path / "cold")


def test_publishing_leaves_photos_out_of_every_file(tmp_path):
    run = illustrated()
    write_reports(run, tmp_path / "latest")  # The cache now holds a map with its photo.
    publish(run, tmp_path / "site")
    published = files(tmp_path / "site")
    assert not [name for name in published if name.endswith(".jpg")]
    for content in published.values():
        assert b"/9j/" not in content  # How a JPEG starts in base64.
        assert b"<image" not in content
    for page in "report.md", "report.html":
        assert b"boot/1.jpg" in published[page]
        assert b"taken for a coat" in published[page]
    assert read_run(tmp_path / "site").cases[0].outcomes is None
    assert run == illustrated()


def test_each_suite_decides_for_its_own_photos(tmp_path):
    public = runs.case(exhibits=[runs.gallery()])
    private = runs.case(suite="private.yaml", exhibits=[runs.gallery(), runs.photo_map()])
    run = runs.run(public, private, publish_photos=True)
    run.suites.append(SuiteRecord(path="private.yaml"))
    publish(run, tmp_path)
    assert set(read_run(tmp_path).thumbnails) == {"boot", "coat"}
    assert (tmp_path / "report.md").read_text().count('src="photos/') == 2


def test_publishing_again_withdraws_photos(tmp_path):
    publish(illustrated(publish_photos=True), tmp_path)
    assert len(list(tmp_path.glob("photos/*"))) == 2
    for file in [*tmp_path.glob("report.*"), *tmp_path.glob("figures/*")]:
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))  # As git may on Windows.
    publish(illustrated(), tmp_path)
    assert not list(tmp_path.glob("photos/*"))
    (figure,) = tmp_path.glob("figures/*")
    assert "<image" not in figure.read_text()


@pytest.mark.parametrize("name", sorted(PAGES))
def test_publishing_refuses_to_overwrite_a_users_file(tmp_path, name):
    (tmp_path / name).write_text('{"mine": true}')
    with pytest.raises(ClipcheckError, match=f"would overwrite {name}"):
        publish(illustrated(), tmp_path)
    assert files(tmp_path) == {name: b'{"mine": true}'}


def test_publishing_refuses_to_lose_a_users_edit(tmp_path):
    publish(runs.run(runs.case()), tmp_path)
    page = tmp_path / "report.md"
    page.write_text("My introduction.\n\n" + page.read_text())
    with pytest.raises(ClipcheckError, match="edited"):
        publish(runs.run(runs.case()), tmp_path)


def test_publishing_refuses_to_replace_the_stored_run(tmp_path):
    write_reports(illustrated(), tmp_path)
    with pytest.raises(ClipcheckError, match="holds a stored run"):
        publish(illustrated(), tmp_path)
    assert read_run(tmp_path) == illustrated()


def test_publishing_to_a_file_is_a_clear_error(tmp_path):
    (tmp_path / "site").write_text("")
    with pytest.raises(ClipcheckError, match="cannot"):
        publish(runs.run(runs.case()), tmp_path / "site")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no stored run at"),
        (b'{"schema": 1, "compl', "damaged"),
        (b"\xff\xd8\xff", "damaged"),
        (b"[]", "no schema number"),
        (b'{"schema": 1, "complete": true, "cases": [{}]}', "cases.0.suite"),
        (b'{"schema": 1, "complete": true, "thumbnails": {"a": "x"}}', "damaged"),
        (b'{"schema": 2, "new": 1}', "newer clipcheck"),
    ],
)
def test_an_unreadable_run_is_a_clear_error(tmp_path, content, message):
    if content:
        (tmp_path / "report.json").write_bytes(content)
    with pytest.raises(ClipcheckError, match=message):
        read_run(tmp_path)
