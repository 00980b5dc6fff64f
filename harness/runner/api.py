"""The Python API: the same runner, cache and reports as the plugin's."""

import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image
from pydantic import ValidationError

from harness.data.given import samples_of
from harness.embedding.embedder import Embedder
from harness.errors import DataError, ModelError, SuiteError, first_complaint
from harness.models.spec import ModelSpec
from harness.records.base import Vectors
from harness.records.run import RunRecord
from harness.reports.read import read_run
from harness.reports.spreadsheet import metric_rows
from harness.runner.cases import CaseRunner
from harness.runner.recording import mark_incomplete, record_run
from harness.runner.settings import Settings
from harness.suite.cases import Suite
from harness.suite.load import load_suite


def run_suite(suite: Suite | Path | str, settings: Settings | None = None) -> RunRecord:
    """Run every case and write the reports. The run is green if `verdict.passed`."""
    settings = settings or Settings()
    mark_incomplete(settings)
    suite = settings.applied_to(suite if isinstance(suite, Suite) else load_suite(suite))
    settings.check_against([suite])
    with closing(CaseRunner(settings, sys.stderr)) as runner:
        results = {case.id: runner.run(case) for case in suite.cases}
    return record_run([suite], results, settings, f"harness.run_suite({suite.name!r})")


def read_metrics(run: RunRecord | Path | str = "results/latest") -> pd.DataFrame:
    """A run as a table, with a row for each case and metric."""
    run = run if isinstance(run, RunRecord) else read_run(run)
    if not run.complete:
        raise SuiteError("that run did not finish, so its metrics are not all there")
    return pd.DataFrame(metric_rows(run))


class Model:
    """Unit vectors through the cache. It takes a model's `id` and other keys, as in a suite."""

    def __init__(self, id: str | Path | None = None, *, cache: bool = True, **keys: Any) -> None:
        given = keys if id is None else {"id": str(id), **keys} if keys else str(id)
        try:
            spec = ModelSpec.model_validate(given)
        except ValidationError as error:
            raise ModelError(first_complaint(error)) from error
        self.embedder = Embedder(spec.label, spec, cache=cache, progress=sys.stderr)

    def embed_images(self, images: Iterable[Path | str | bytes | Image.Image]) -> Vectors:
        """A row for each path, URL, file's bytes or open image."""
        return self.embedder.images(samples_of(_several(images))).copy()

    def embed_texts(self, texts: Iterable[str]) -> Vectors:
        """A row for each text."""
        listed = _several(texts)
        if wrong := [text for text in listed if not isinstance(text, str)]:
            raise DataError(f"embed_texts takes strings, not {wrong[0]!r}")
        return self.embedder.texts(listed).copy()

    def close(self) -> None:
        """Free the model's memory. It loads again if it is used again."""
        self.embedder.close()


def _several(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, str | bytes | Path | Image.Image):
        raise DataError("give a list, even of one image or text")
    if not (listed := list(items)):
        raise DataError("there is nothing to embed: the list is empty")
    return listed
