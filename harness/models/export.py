"""Writes a checkpoint's towers as ONNX, in the layout that `backend: onnx` reads."""

import logging
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from harness.errors import ModelError, import_extra
from harness.models.backends.exported import TOWER_FILES
from harness.models.backends.pretrained import PretrainedModel
from harness.models.checkpoint import loading, settings_files
from harness.models.inputs import collate
from harness.models.probe_inputs import probes
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from harness.models.stock import Stock, load_stock
from harness.models.torch_encoder import logit_scale


def export_onnx(model: str, folder: Path | str, int8: bool = False) -> Path:
    """Export a hub model or a folder to a new folder; with `int8`, a quantised variant as well."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import_extra("onnxscript", "onnx")
    folder, spec = Path(folder).absolute(), ModelSpec(id=model, backend="transformers")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ModelError(f"{folder} is not an empty folder; export to a new one")
    source = resolve(spec)
    assert isinstance(source, PretrainedModel)
    with loading(spec, "export"), _quietly():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=folder.parent) as scratch:
            (partial := Path(scratch, "model")).mkdir()
            for checkpoint in filter(None, (source.checkpoint, source.adapter)):
                for name in set(settings_files(checkpoint.files)) - {"adapter_config.json"}:
                    shutil.copyfile(checkpoint.folder / name, partial / name)
            for modality, stem in TOWER_FILES.items():
                if modality == "image" or source.has_text:
                    file = partial / f"{stem}.onnx"
                    _write(load_stock(source.checkpoint, source.adapter, modality), file)
                    if int8:
                        _quantise(file, partial / f"{stem}_int8.onnx")
            partial.replace(folder)
    return folder


class _Tower(torch.nn.Module):
    def __init__(self, stock: Stock, names: list[str]) -> None:
        super().__init__()
        self.model, self._embed, self._names = stock.model, stock.embed, names

    def forward(self, tensors: list[torch.Tensor]) -> torch.Tensor:
        return self._embed(**dict(zip(self._names, tensors, strict=True)))


def _write(stock: Stock, file: Path) -> None:
    arrays = collate([stock.inputs.prepare(item) for item in probes(stock.modality, 3)])
    axes = {0: "batch", 1: "tokens"} if "attention_mask" in arrays else {0: "batch"}
    program: Any = torch.onnx.export(
        _Tower(stock, list(arrays)).eval(),
        ([torch.from_numpy(array) for array in arrays.values()],),
        input_names=list(arrays),
        output_names=[f"{stock.modality}_embeds"],
        dynamic_shapes=([axes] * len(arrays),),
        verbose=False,
    )
    if scale := logit_scale(stock.model):
        program.model.metadata_props["logit_scale"] = repr(scale)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    for weight in program.model.graph.initializers.values():
        weight.metadata_props.clear()
    program.save(file)


def _quantise(source: Path, target: Path) -> None:
    """An MLP's second product has outliers among its inputs, so it is scaled block by block.

    Under one scale, as the other products have, SigLIP's text vectors fall to a cosine of 0.89.
    """
    quantization = import_extra("onnxruntime.quantization", "onnx")
    by_block = import_extra("onnxruntime.quantization.matmul_nbits_quantizer", "onnx")
    model = import_extra("onnx", "onnx").load(source)
    del model.graph.value_info[:]  # the quantiser transposes weights, and trips over their shapes
    narrowing = {
        w.name for w in model.graph.initializer if len(w.dims) == 2 and w.dims[0] > w.dims[1]
    }
    spared = [node.name for node in model.graph.node if narrowing & set(node.input)]
    options = {"op_types_to_quantize": ["MatMul"], "per_channel": True, "reduce_range": True}
    quantization.quantize_dynamic(model, target, nodes_to_exclude=spared, **options)
    rest = by_block.MatMulNBitsQuantizer(str(target), bits=8, is_symmetric=True, accuracy_level=4)
    rest.process()
    rest.model.save_model_to_file(str(target))


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantisers give advice that is not the user's to take."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
