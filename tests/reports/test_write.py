import json
import subprocess
import sys

import pytest

from harness.records.run import RunRecord
from harness.reports import write
from harness.reports.read import read_run
from harness.reports.write import write_reports
from tests.reports import runs
from tests.reports.hostile import on_github
from tests.reports.runs import PAGES, files, illustrated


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
        "import pathlib, sys; from harness import read_run;"
        "from harness.reports.write import write_reports;"
        "write_reports(read_run('here'), pathlib.Path(sys.argv[1]));"
        "print('matplotlib' in sys.modules)"
    )

    def imports_matplotlib(folder, setup=""):
        command = [sys.executable, "-c", setup + script, folder]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    assert imports_matplotlib("warm") == "False"
    assert imports_matplotlib("cold", "import os; os.environ['CLIPCHECK_CACHE'] = 'c';") == "True"
    assert files(tmp_path / "here") == files(tmp_path / "warm") == files(tmp_path / "cold")
