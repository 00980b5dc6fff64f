import os

import pytest
from hypothesis import settings

os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0", ORT_DISABLE_TELEMETRY="1"
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Each test has an empty cache, and writes nothing to a surrounding CI job."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("CLIPCHECK_CACHE", str(folder))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    return folder


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project folder, with a model whose vectors the test chooses."""
    from tests.world import World

    monkeypatch.chdir(tmp_path)
    # A pytest run inside a test must not take itself for one of our own workers.
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    return World(tmp_path)


@pytest.fixture
def world(project, monkeypatch):
    """The same, but only report.json is written, which saves most of a small run's time."""
    from harness.runner import recording

    def write(run, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "report.json").write_text(run.model_dump_json())

    monkeypatch.setattr(recording, "write_reports", write)
    return project
