import pytest

from harness.errors import ClipcheckError
from harness.records.run import SuiteRecord
from harness.reports.publish import publish
from harness.reports.read import read_run
from harness.reports.write import write_reports
from tests.reports import runs
from tests.reports.runs import PAGES, files, illustrated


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
