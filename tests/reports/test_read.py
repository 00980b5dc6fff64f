import pytest

from harness.errors import ClipcheckError
from harness.reports.read import read_run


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
