"""What a suite asks of a case: thresholds, and a comparison with its baseline."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, model_validator

from harness.records.base import Spec


class Bounds(Spec):
    """A threshold on a metric's point value. Both ends are inclusive."""

    min: float | None = None
    """The least value that passes."""
    max: float | None = None
    """The greatest value that passes."""

    @model_validator(mode="after")
    def _can_pass(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a threshold needs `min` or `max`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min {self.min:g} is above max {self.max:g}")
        return self

    def admits_none(self, span: tuple[float, float]) -> bool:
        return (self.min is not None and self.min > span[1]) or (
            self.max is not None and self.max < span[0]
        )

    def admits_all(self, span: tuple[float, float]) -> bool:
        """Whether no value of the span can fail it."""
        return (self.min is None or self.min <= span[0]) and (
            self.max is None or self.max >= span[1]
        )


class BaselineSettings(Spec):
    """How a case is compared with its baseline. An experiment's are laid over the suite's."""

    tolerance: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """By metric, how far it may move in the bad direction; each metric has its own default."""
    vectors: Annotated[float, Field(gt=0, le=1)] | bool = 0.998
    """The least cosine of a vector to the baseline's; `false` if new weights are meant."""
    slowdown: NonNegativeFloat = 0.2
    """How much longer each item may take, as a fraction."""
