import io
import re

import pytest

from harness.embedding import progress
from tests.embedding.toy import Toy, photos


@pytest.mark.parametrize("terminal", [True, False])
def test_only_long_work_shows_progress_with_its_rate(terminal, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(progress, "BAR_AFTER_SECONDS", 60)
    Toy().embedder(progress=stream).images(photos([100]))
    monkeypatch.setattr(progress, "BAR_AFTER_SECONDS", 0)
    monkeypatch.setattr(progress, "LINE_EVERY_SECONDS", 0)
    Toy().embedder(progress=stream).images(photos([100]))
    assert stream.getvalue() == ""
    Toy().embedder(progress=stream).images(photos(range(8)))
    assert re.search(r"8 of 8 images, [\d,.]+ a second", stream.getvalue())
    assert ("\x1b" in stream.getvalue()) == terminal
