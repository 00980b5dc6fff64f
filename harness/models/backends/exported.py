"""The `onnx` back end: exported towers, beside their checkpoint's config and processor."""

import os
import re
from collections.abc import Collection
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from harness.errors import ModelError, import_extra, listing
from harness.models.checkpoint import Checkpoint, loading, settings_files
from harness.models.encoder import Facts, Modality, Plan
from harness.models.families import has_text_tower
from harness.models.inputs import Prepared, collate, load_config, load_inputs, quiet_transformers
from harness.models.probe_inputs import least_cosine, probes
from harness.models.spec import ModelSpec
from harness.records.base import Arrays, Vectors

TOWER_FILES: dict[Modality, str] = {"image": "vision_model", "text": "text_model"}
_BOTH_TOWERS = "model"
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_NO_TENSORS = re.compile(r"\.(safetensors|h5|msgpack|md|json|ya?ml)$|pytorch_model|^\.")
_TYPES = {"float": "float32", "double": "float64"}


class OnnxModel:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.checkpoint = Checkpoint.find(spec, partial(_files, spec.variant))
        if not self.graph("image"):
            suffix = f"_{spec.variant}" if spec.variant else ""
            raise ModelError(
                f"{spec.label} has no vision_model{suffix}.onnx or model{suffix}.onnx, "
                "at its top or in onnx/"
            )
        self.has_text = has_text_tower(self.checkpoint.settings("config.json"))
        self.revision = self.checkpoint.revision
        self.identity = self.checkpoint.identity("onnxruntime", "onnxruntime-gpu")

    def graph(self, modality: Modality) -> str | None:
        return _graph(self.spec.variant, self.checkpoint.files, modality)

    def load(self, modality: Modality) -> "OnnxEncoder":
        if not (graph := self.graph(modality)):
            raise ModelError(
                f"{self.spec.label} has no text_model to go with {self.graph('image')}"
            )
        with loading(self.spec), quiet_transformers():
            return OnnxEncoder(self.checkpoint, graph, modality)


class OnnxEncoder:
    def __init__(self, checkpoint: Checkpoint, graph: str, modality: Modality) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        self._runtime = import_extra("onnxruntime", "onnx")
        folder, spec = checkpoint.folder, checkpoint.spec
        self._file, self._providers = folder / graph, _providers(self._runtime, spec.device)
        self._cores = 0
        self._session = self._open()
        config = load_config(folder, trusted=False)
        self._inputs = load_inputs(folder, config, modality, trusted=False)
        self.prepare, self.inspect = self._inputs.prepare, self._inputs.inspect
        self._output = _vector_output(self._session, modality, graph)
        self._other: Arrays = {}
        other: Modality = "text" if modality == "image" else "image"
        wanted = {each.name for each in self._session.get_inputs()}
        if {"input_ids", "pixel_values"} <= wanted:  # one graph for both towers
            filler = load_inputs(folder, config, other, trusted=False).prepare(probes(other, 1)[0])
            self._other = collate([filler])
        self._alone = not self._batches_well([self.prepare(item) for item in probes(modality, 2)])
        scale = self._session.get_modelmeta().custom_metadata_map.get("logit_scale")
        note = f"{graph} ran one item at a time: it takes no batch, or a batch changes its vectors."
        self.facts = Facts(
            path="ONNX Runtime",
            device="cuda" if _CUDA in self._session.get_providers() else "cpu",
            precision="as exported",
            logit_scale=float(scale) if scale else None,
            notes=(note,) if self._alone else (),
        )

    def plan(self, cores: int) -> Plan:
        if cores != self._cores:
            self._cores = cores
            del self._session
            self._session = self._open()
        return Plan(8 if self.facts.device == "cpu" else 64, decoders=-(-cores // 4))

    def forward(self, prepared: list[Prepared]) -> Vectors:
        batches = [[item] for item in prepared] if self._alone else [prepared]
        return np.concatenate([self._run(batch) for batch in batches])

    def truncated(self, prepared: Prepared) -> bool:
        return prepared.truncated

    def _open(self) -> Any:
        options = self._runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self._cores, 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return self._runtime.InferenceSession(str(self._file), options, self._providers)

    def _run(self, batch: list[Prepared]) -> Vectors:
        arrays = self._other | collate(batch)
        if "input_ids" in arrays:
            arrays.setdefault("attention_mask", np.ones_like(arrays["input_ids"]))
        feed = {}
        for wanted in self._session.get_inputs():
            if wanted.name not in arrays:
                raise ModelError(
                    f"{self._file.name} has the input {wanted.name!r}; name its inputs as "
                    f"transformers does ({listing(arrays)})"
                )
            kind = wanted.type.removeprefix("tensor(").removesuffix(")")
            array = arrays[wanted.name].astype(_TYPES.get(kind, kind), copy=False)
            if array.ndim == 2 and isinstance(length := wanted.shape[1], int):  # a fixed context
                array = np.pad(array, [(0, 0), (0, max(0, length - array.shape[1]))])
            feed[wanted.name] = array
        return np.asarray(self._session.run([self._output], feed)[0], np.float32)

    def _batches_well(self, items: list[Prepared]) -> bool:
        """Dynamic quantisation shares a scale across a batch, which a cache cannot allow."""
        alone = np.concatenate([self._run([item]) for item in items])
        try:
            together = self._run(items)
        except Exception:  # ONNX Runtime's errors share no base class
            return False
        return together.shape == alone.shape and least_cosine(together, alone) > 1 - 1e-8


def _graph(variant: str | None, names: Collection[str], modality: Modality) -> str | None:
    suffix = f"_{variant}" if variant else ""
    stems = (TOWER_FILES[modality], _BOTH_TOWERS)
    options = [f"{folder}{stem}{suffix}.onnx" for stem in stems for folder in ("", "onnx/")]
    return next((name for name in options if name in names), None)


def _files(variant: str | None, names: Collection[str]) -> list[str]:
    graphs = tuple(filter(None, (_graph(variant, names, modality) for modality in TOWER_FILES)))
    folders = {PurePosixPath(graph).parent for graph in graphs}
    # A graph may keep its tensors in files of any name, so only what is surely not its own is left.
    other_graphs = tuple(name for name in names if name.endswith(".onnx") and name not in graphs)
    own = [
        name
        for name in names
        if PurePosixPath(name).parent in folders
        and not name.startswith(other_graphs)
        and not _NO_TENSORS.search(name)
    ]
    return sorted({*settings_files(names), *own})


def _vector_output(session: Any, modality: Modality, graph: str) -> str:
    outputs = {each.name: each.shape for each in session.get_outputs()}
    rows = [name for name, shape in outputs.items() if len(shape) == 2]
    for name in (f"{modality}_embeds", "pooler_output", *(rows if len(rows) == 1 else ())):
        if name in outputs:
            return str(name)
    raise ModelError(
        f"{graph} has no output that is one vector for each item, only {listing(outputs)}; "
        f"export it with one named {modality}_embeds"
    )


def _providers(runtime: Any, device: str) -> list[Any]:
    kind, _, index = device.partition(":")
    if kind in ("auto", "cuda") and _CUDA in runtime.get_available_providers():
        return [(_CUDA, {"device_id": int(index or 0), "use_tf32": 0}), _CPU]
    if kind not in ("auto", "cpu"):
        raise ModelError(f"this ONNX Runtime has no device {device!r}; CUDA needs onnxruntime-gpu")
    return [_CPU]
