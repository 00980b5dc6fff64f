"""Quality against throughput, where a suite measured both for several models."""

from typing import Literal

from harness.records.base import Record
from harness.records.exhibits import Titled
from harness.records.run import CaseRecord, Metric
from harness.reports.verdict import headline

_SPEED = "items_per_second"


class Contender(Record):
    name: str
    speed: float
    quality: Metric
    tuned: bool


class TradeOff(Titled):
    type: Literal["tradeoff"] = "tradeoff"
    quality_axis: str
    contenders: list[Contender]


def tradeoff(cases: list[CaseRecord]) -> TradeOff | None:
    """The chart for one suite's cases. Each axis is one experiment, so that the points compare."""
    timed = _widest(
        [c for c in cases if _SPEED in c.metrics and c.options.get("modality") == "image"]
    )
    scored = _widest([case for case in cases if case.model in timed and _measures_quality(case)])
    if len(scored) < 2:
        return None
    contenders = [
        Contender(
            name=model,
            speed=timed[model].metrics[_SPEED].value,
            quality=case.metrics[case.headline or ""],
            tuned=any(record.tuned for record in timed[model].models[:1]),
        )
        for model, case in scored.items()
    ]
    case = next(iter(scored.values()))
    return TradeOff(
        title="Quality against throughput",
        quality_axis=f"{case.headline} in {case.experiment}",
        contenders=contenders,
    )


def _measures_quality(case: CaseRecord) -> bool:
    metric = headline(case)
    return metric is not None and metric.direction != "neither" and _SPEED not in case.metrics


def _widest(cases: list[CaseRecord]) -> dict[str, CaseRecord]:
    """By model, the experiment with the most models, then the most samples, then the first."""
    experiments: dict[tuple[str, str | None], dict[str, CaseRecord]] = {}
    for case in cases:
        experiments.setdefault((case.experiment, case.headline), {})[case.model] = case
    return max(
        experiments.values(),
        key=lambda own: (len(own), sum(d.samples for c in own.values() for d in c.data[:1])),
        default={},
    )
