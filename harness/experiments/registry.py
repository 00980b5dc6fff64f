"""The kinds by name: the built-in ones, and those of other packages."""

import pkgutil
from functools import cache
from importlib.metadata import entry_points

from harness.errors import ClipcheckError, suggestion
from harness.experiments.base import Experiment

ENTRY_POINTS = "clipcheck.kinds"
BUILT_IN = (
    "pair_similarity",
    "similarity_matrix",
    "zero_shot",
    "search",
    "caption_choice",
    "prompt_gap",
    "centroid_gap",
    "score",
    "pca_sweep",
    "data_efficiency",
    "linear_probe",
    "regression",
    "clustering",
    "robustness",
    "data_audit",
    "parity",
    "throughput",
)
"""`zero_shot` is the class `ZeroShot` in `kinds/zero_shot.py`, and so on."""


@cache
def kinds() -> dict[str, str]:
    """Where each kind's class is."""
    own = {
        name: f"harness.experiments.kinds.{name}:{name.title().replace('_', '')}"
        for name in BUILT_IN
    }
    others = {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
    return own | {name: place for name, place in others.items() if name not in own}


def kind_named(name: str) -> type[Experiment]:
    if name not in kinds():
        raise ClipcheckError(f"there is no kind {name!r}{suggestion(name, kinds())}")
    try:
        kind: type[Experiment] = pkgutil.resolve_name(kinds()[name])
    except (ImportError, AttributeError) as error:
        raise ClipcheckError(f"the kind {name!r} cannot be loaded: {error}") from error
    return kind
