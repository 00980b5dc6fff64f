"""Running one case after another, sharing their datasets and models."""

import base64
import time
import traceback
from typing import TextIO

from harness.data.images import thumbnail
from harness.data.load import Datasets
from harness.data.samples import Samples
from harness.embedding.embedder import Embedder
from harness.embedding.tower import PathChanged
from harness.errors import ClipcheckError, Unavailable
from harness.experiments.derived import measure
from harness.experiments.lab import Lab, Rounds
from harness.gate.files import BaselineFile
from harness.gate.snapshot import Snapshot
from harness.models.dependencies import dependencies_of
from harness.records.exhibits import Exhibit, thumbnails_in
from harness.records.run import DataRecord
from harness.runner.judging import Judge
from harness.runner.result import CaseResult, to_parquet
from harness.runner.scrubbing import scrubbed
from harness.runner.settings import Settings
from harness.storage.hashing import digest, source_digest
from harness.storage.store import Store
from harness.suite.cases import Case, Suite


class CaseRunner:
    """It writes nothing but the cache, so that any process can run any case."""

    def __init__(self, settings: Settings, progress: TextIO | None = None) -> None:
        self._settings, self._progress = settings, progress
        self._suite: Suite | None = None
        self._datasets = Datasets({})
        self._embedders: dict[str, Embedder] = {}
        self._baseline: dict[str, Snapshot] | None = None

    def run(self, case: Case, rounds: Rounds | None = None) -> CaseResult:
        started = time.perf_counter()
        result = CaseResult(record=case.record("error"))
        record = result.record
        lab = self._lab(case, rounds)
        try:
            try:
                self._measure(case, lab, result)
            except PathChanged:  # The model loaded on another path than its cached vectors took.
                self._measure(case, lab := self._lab(case, rounds), result)
        except Unavailable as error:
            strict = self._settings.strict
            record.status = "failed" if strict else "skipped"
            record.message = (
                f"it was skipped, which --strict forbids: {error}" if strict else str(error)
            )
        except ClipcheckError as error:
            record.status, record.message = "error", str(error)
        except Exception as error:  # A fault in a kind or a library must not end the run.
            record.status = "error"
            record.message = (
                f"unexpected {type(error).__name__}: {error}\n{traceback.format_exc(-3)}"
            )
        record.models = [self._embedders[name].record() for name in _models_of(case)]
        record.data = [_data_record(samples) for samples in lab.loaded.values()]
        record.seconds = round(time.perf_counter() - started, 2)
        result.record = scrubbed(record)
        return result

    def close(self) -> None:
        for embedder in self._embedders.values():
            embedder.close()

    def _lab(self, case: Case, rounds: Rounds | None) -> Lab:
        suite, settings = case.suite, self._settings
        if suite is not self._suite:
            self._suite, self._datasets, self._baseline = suite, Datasets(suite.datasets), None
        ray = None if case.experiment.TIMED else settings.ray  # What is timed is this machine.
        needed = {name: (suite.models[name], ray) for name in _models_of(case)}
        for name, embedder in self._embedders.items():
            if needed.get(name) != (embedder.spec, embedder.ray):
                embedder.close()
        for name, (spec, _) in needed.items():
            if not (old := self._embedders.get(name)) or (old.spec, old.ray) != (spec, ray):
                self._embedders[name] = Embedder(
                    name, spec, cache=settings.cache, ray=ray, progress=self._progress
                )
        embedder_of = self._embedders.__getitem__
        return Lab(
            self._datasets, case.experiment.data, embedder_of, case.model, settings.cache, rounds
        )

    def _measure(self, case: Case, lab: Lab, result: CaseResult) -> None:
        if self._baseline is None:
            self._baseline = BaselineFile(self._settings.baselines, case.suite.name).read()
        asked = case.baseline_settings(self._baseline, self._settings.update_baseline)

        found, record = measure(case.experiment, lab), result.record
        record.metrics, record.headline = found.metrics, found.headline
        record.summary, record.exhibits = found.summary, found.exhibits
        record.notes = list(dict.fromkeys(found.notes + lab.used.notes))
        result.outcomes = to_parquet(found.outcomes) if found.outcomes.columns else None
        if axis := found.axis:
            axis.model = scrubbed(lab.model.spec.model_dump(exclude_defaults=True))
            axis.code = dependencies_of(lab.model.spec).code() if lab.model.spec.factory else None
            axis.revision, result.axis = lab.model.record().revision, axis

        judge = Judge(case, found, record, self._settings)
        try:
            judge.check_thresholds()
            if asked:
                judge.check_baseline(asked, self._baseline.get(case.name), lab.used)
        finally:
            sources = [*lab.loaded.values(), *(samples for samples, _ in lab.used.images)]
            result.thumbnails = _thumbnails(record.exhibits, sources)
        judge.conclude()
        result.snapshot = judge.snapshot


def _models_of(case: Case) -> list[str]:
    others = case.experiment.named(case.experiment.MODEL_KEYS).values()
    return list(dict.fromkeys([case.model, *others]))


def _data_record(samples: Samples) -> DataRecord:
    columns = [
        samples.frame[name].astype(str).tolist()
        for name in samples.frame
        if name in ("label", "caption", "group")
    ]
    content = "\0".join("\n".join(column) for column in [samples.digests, *columns])
    fingerprint = digest(content.encode())[:16]
    return DataRecord(
        name=samples.name, samples=len(samples), fingerprint=fingerprint, notes=samples.notes
    )


def _thumbnails(exhibits: list[Exhibit], sources: list[Samples]) -> dict[str, str]:
    wanted = thumbnails_in(exhibits)
    store = Store(f"thumbnails {source_digest('data/images.py')}")
    made = dict(store.get_many(wanted))
    fresh: dict[str, bytes] = {}
    for samples in sources:
        if missing := wanted - made.keys() - fresh.keys():
            rows = {image: row for row, image in enumerate(samples.digests) if image in missing}
            fresh |= {image: thumbnail(samples.images[row].read()) for image, row in rows.items()}
    store.put_many(fresh)
    return {image: base64.b64encode(jpeg).decode() for image, jpeg in (made | fresh).items()}
