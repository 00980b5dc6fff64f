"""A throughput measurement, in the form that a baseline keeps."""

from harness.records.base import Record
from harness.records.run import Hardware


class Timing(Record):
    hardware: Hardware
    device: str
    seconds_per_item: list[float]
    """One figure for each round."""
    yardstick_seconds: list[float]
    """How long a fixed piece of arithmetic took beside each round."""
