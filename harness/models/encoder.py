"""What a back end provides: a `Model` that knows its identity, and loads an `Encoder` on demand."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from harness.records.base import Record, Vectors

Modality = Literal["image", "text"]


class Facts(Record):
    """What only a loaded tower knows. It is cached, so a rerun needs no model."""

    path: str
    """The code that runs, in words. Two paths that may give different vectors differ here."""
    tuned: bool = False
    device: str
    """The device's type: cpu, cuda or mps."""
    device_name: str = ""
    """The accelerator's model, if there is one."""
    precision: str
    """Never `fast`, but what that came to."""
    logit_scale: float | None = None
    """The factor from cosines to logits."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """How to keep the hardware busy."""

    batch_size: int
    streams: int = 1
    """How many threads may be in `forward` at once."""
    decoders: int = 1
    """How many threads decode and `prepare`."""


class Encoder(Protocol):
    """One loaded tower. Its items are upright RGB images at full size, or strings."""

    @property
    def facts(self) -> Facts: ...

    def plan(self, cores: int) -> Plan:
        """Keep to this many cores from now on, and say how best to use them."""

    def prepare(self, item: Any) -> Any:
        """Resize or tokenise one item. Threads may call it at once."""

    def forward(self, prepared: list[Any]) -> Vectors:
        """One row for each item, not normalised; it returns when the device has finished."""

    def truncated(self, prepared: Any) -> bool:
        """Whether this text was cut to the model's context."""

    def inspect(self, item: Any) -> dict[str, str]:
        """What the model sees, by heading: the tokens, or the pixel shape and patch grid."""


class Model(Protocol):
    """A spec whose files have been found. It is picklable, and needs no torch until `load`."""

    @property
    def revision(self) -> str | None:
        """The resolved commit, a hash of the folder, or a factory's fingerprint."""

    @property
    def identity(self) -> str | None:
        """A hash of all that decides the vectors, `Facts` aside; None if they are never cached."""

    @property
    def has_text(self) -> bool:
        """False for an image-only encoder."""

    def load(self, modality: Modality) -> Encoder: ...
