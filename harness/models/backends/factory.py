"""The `python` back end: the user's own object, made by a function of theirs."""

import importlib
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import ModelError, suggestion
from harness.models.dependencies import dependencies_of
from harness.models.encoder import Facts, Modality, Plan
from harness.models.spec import ModelSpec
from harness.models.user_code import UserCode
from harness.records.base import Vectors
from harness.storage.hashing import digest, digest_of, source_digest, versions

BATCH_SIZE = 16
_METHODS = {"image": "embed_images", "text": "embed_texts"}


class FactoryModel:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        made, _, sources = self._made
        if not callable(getattr(made, "embed_images", None)):
            raise ModelError(
                f"{spec.label} returned a {type(made).__name__}, which has no embed_images method"
            )
        self.has_text = callable(getattr(made, "embed_texts", None))
        self.revision: str | None = getattr(made, "fingerprint", None)
        if self.revision is not None and not isinstance(self.revision, str):
            raise ModelError(
                f"the fingerprint of {spec.label} must be a string, "
                f"not a {type(self.revision).__name__}"
            )
        self.identity: str | None = None
        if self.revision:
            function = str(spec.factory).rpartition(":")[2]
            libraries = versions("numpy", "pillow", "torch", "torchvision", "transformers")
            ours = function, spec.args, libraries, source_digest("models")
            self.identity = digest_of(self.revision, sources, dependencies_of(spec).digest(), ours)

    def __getstate__(self) -> dict[str, Any]:
        """Another process calls the factory for itself."""
        return {name: value for name, value in vars(self).items() if name != "_made"}

    @cached_property
    def _made(self) -> tuple[Any, UserCode, dict[str, str]]:
        """The user's object, the modules that it needs, and the hashes of their source."""
        source, _, function = str(self.spec.factory).rpartition(":")
        file = Path(source) if source.endswith(".py") else None
        if file and not file.is_file():
            raise ModelError(f"the factory's file {file} does not exist")
        code = UserCode([file.parent] if file else [self.spec._suite_folder, Path.cwd()])
        with code.active(f"the factory {self.spec.label}"):
            found: Any = code.import_file(file) if file else importlib.import_module(source)
            sources = {} if file else {source: digest(Path(found.__file__).read_bytes())}
            for name in function.split("."):
                if not hasattr(found, name):
                    known = [each for each in dir(found) if not each.startswith("_")]
                    raise ModelError(
                        f"{self.spec.label}: no {name!r} there{suggestion(name, known)}"
                    )
                found = getattr(found, name)
            made = found(**self.spec.model_copy(deep=True).args)
        return made, code, sources | code.digests

    def load(self, modality: Modality) -> "FactoryEncoder":
        made, code, _ = self._made
        return FactoryEncoder(made, _METHODS[modality], code, self.spec.label)


class FactoryEncoder:
    def __init__(self, made: Any, method: str, code: UserCode, label: str) -> None:
        self._made, self._method, self._code = made, method, code
        self._name = f"{method} of {label}"
        self._cores = sys.maxsize
        self._has_run = False
        with code.active(label):
            scale = getattr(made, "logit_scale", None)
            if scale is not None:
                scale = float(_array(scale).item())
            device = str(getattr(made, "device", "cpu")).partition(":")[0]
        if scale is not None and not 0 < scale < math.inf:
            raise ModelError(f"the logit_scale of {label} is {scale}; it must be a positive factor")
        self.facts = Facts(path="python", device=device, precision="", logit_scale=scale)

    def plan(self, cores: int) -> Plan:
        self._cores = cores
        return Plan(BATCH_SIZE)

    def prepare(self, item: Any) -> Any:
        return item

    def forward(self, prepared: list[Any]) -> Vectors:
        with self._code.active(self._name), self._inference():
            returned = getattr(self._made, self._method)(list(prepared))
        try:
            vectors = _array(returned)
        except (TypeError, ValueError) as error:
            raise ModelError(
                f"{self._name} returned a {type(returned).__name__}, not an (n, d) array or tensor"
            ) from error
        if vectors.ndim != 2 or len(vectors) != len(prepared) or not vectors.size:
            raise ModelError(
                f"{self._name} returned the shape {vectors.shape} for {len(prepared)} items; "
                f"it must be ({len(prepared)}, d)"
            )
        return vectors

    def truncated(self, prepared: Any) -> bool:
        return False

    def inspect(self, item: Any) -> dict[str, str]:
        return {}

    @contextmanager
    def _inference(self) -> Iterator[None]:
        """If the user's code has imported torch: no gradients, no dropout, our share of cores."""
        with ExitStack() as stack:
            if torch := sys.modules.get("torch"):
                from harness.models.devices import threads

                stack.enter_context(torch.no_grad())
                stack.enter_context(threads(min(self._cores, torch.get_num_threads())))
                if not self._has_run:
                    if isinstance(self._made, torch.nn.Module):
                        self._made.eval()
                    # A hook meets every module that runs, wherever the user's code keeps it.
                    hook = torch.nn.modules.module.register_module_forward_pre_hook(_evaluate)
                    stack.callback(hook.remove)
                self._has_run = True
            yield


def _evaluate(module: Any, _inputs: Any) -> None:
    module.training = False


def _array(value: Any) -> Vectors:
    """A copy, since the user's code may write to the same buffer again."""
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        value = [_array(row) for row in value]
    if hasattr(value, "detach"):
        value = value.detach().float().cpu().numpy()
    return np.array(value, dtype=np.float32)
