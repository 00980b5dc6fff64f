from pathlib import Path

import pytest

from harness.runner.scrubbing import scrubbed


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("cannot read {here}/photos/a.jpg: gone", "cannot read photos/a.jpg: gone"),
        ("in {home}/pictures/a.jpg", "in ~/pictures/a.jpg"),
        ("--data=houses=/usr/someone/houses", "--data=houses=…/houses"),
        ("https://me:secret@example.org/a.jpg?token=secret.", "https://example.org/a.jpg."),
        ("seen on /r/aww/ and/or 1/2/3", "seen on /r/aww/ and/or 1/2/3"),
    ],
)
def test_scrubbing(world, text, shown):
    assert scrubbed(text.format(here=Path.cwd(), home=Path.home())) == shown
