import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from harness.errors import ModelError
from harness.models import torch_encoder
from harness.models.tuned import kernels, routes
from tests.models import tiny
from tests.models.reference import ITEMS, cosine, embed, expected, load

TOWERS = [("clip", "text"), ("siglip", "image"), ("vit", "image")]


def timings(monkeypatch, *winners):
    """Stands in for the measurement: kernels and precisions named here are the quick ones."""

    def seconds(subject, trials):
        precision = subject.split()[1]
        rank = winners.index(precision) if precision in winners else len(winners)
        return {name: (1 + rank) * (1 if name in winners else 1.5) for name in trials}

    monkeypatch.setattr(routes, "_seconds", seconds)


@pytest.mark.parametrize(("precision", "least"), [("fp32", 0.99999), ("bf16", 0.999)])
@pytest.mark.parametrize("attention", routes.ATTENTIONS)
@pytest.mark.parametrize("linear", ["torch", "oneDNN"])
@pytest.mark.parametrize(("family", "modality"), TOWERS)
def test_every_route_gives_stocks_vectors(
    built, monkeypatch, family, modality, linear, attention, precision, least
):
    if precision == "bf16" and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        linear, attention = "torch", attention.replace("grouped", "fused")
    timings(monkeypatch, linear, attention)
    encoder = load(built(family), modality, precision=precision)
    assert encoder.facts.path == f"tuned ({linear} products, {attention} attention)"
    assert cosine(embed(encoder, ITEMS[modality]), expected(built(family), modality)) > least


@pytest.mark.parametrize(("family", "modality"), [*TOWERS, ("siglip", "text"), ("dinov2", "image")])
def test_int8_is_close_deterministic_and_independent_of_the_batch(built, family, modality):
    first, second = (load(built(family), modality, precision="int8") for _ in range(2))
    first.plan(1), second.plan(2)
    vectors = embed(first, ITEMS[modality])
    assert first.facts.precision == "int8"
    assert 0.995 < cosine(vectors, expected(built(family), modality)) < 0.999999
    alone = [embed(second, [item])[0] for item in reversed(ITEMS[modality])]
    np.testing.assert_array_equal(alone[::-1], vectors)


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() != "AVX512", reason="runs natively")
def test_the_routes_of_a_processor_with_avx2_only(built):
    script = f"""
from harness.models.backends import pretrained
from tests.models.reference import *
pretrained.core_share = lambda: 1
folder = {str(built("siglip"))!r}
for precision, least in (("fp32", 0.99999), ("int8", 0.995), ("fast", 0.995), ("bf16", 0.999)):
    encoder = load(folder, "image", precision=precision)
    assert cosine(embed(encoder, ITEMS["image"]), expected(folder, "image")) > least
    assert encoder.facts.tuned
    assert (encoder.facts.precision == "bf16") == (precision == "bf16")
    assert ("emulates" in str(encoder.facts.notes)) == (precision == "bf16")
    assert precision != "int8" or "7-bit" in encoder.facts.path
"""
    caps = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | caps, check=True)


def test_the_measurement_is_remembered(built, monkeypatch):
    path = load(built("vit"), "image").facts.path
    monkeypatch.setattr(routes, "_time", None)
    assert load(built("vit"), "image").facts.path == path


def test_a_kernel_that_torch_lacks_is_passed_over(built, monkeypatch):
    monkeypatch.setattr(torch.ops.mkldnn, "_reorder_linear_weight", lambda *_: torch.ops.no.such)
    assert load(built("vit"), "image").facts.path.startswith("tuned (torch products")


def test_fast_takes_the_quickest_precision_that_stays_close(built, monkeypatch):
    timings(monkeypatch, "int8", "fp32")
    assert load(built("vit"), "image", precision="fast").facts.precision == "int8"
    monkeypatch.setattr("harness.models.tuned.int8.weight_levels", lambda: 1)
    assert load(built("vit"), "image", precision="fast").facts.precision == "fp32"


def test_emulated_bf16_is_avoided_or_noted(built, monkeypatch):
    timings(monkeypatch, "bf16")
    for module in (routes, torch_encoder):
        monkeypatch.setattr(module, "is_native", lambda *_: False)
    for backend in ("auto", "transformers"):
        fast, asked = (
            load(built("clip"), "text", backend=backend, precision=each)
            for each in ("fast", "bf16")
        )
        assert fast.facts.precision == "fp32"
        assert "emulates bf16" in asked.facts.notes[0]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda qkv, causal: qkv[:, :, 2], "disagrees with the stock model"),
        (lambda qkv, causal: qkv[:, :, 2] * torch.nan, "disagrees with the stock model"),
        (lambda qkv, causal: qkv.view(7), "cannot run here"),
        (lambda qkv: qkv, "raised TypeError"),
    ],
)
def test_a_broken_tuned_path_falls_back_and_says_so(built, monkeypatch, fault, reason):
    timings(monkeypatch)
    monkeypatch.setitem(routes.ATTENTIONS, "fused", fault)
    encoder = load(built("siglip"), "image")
    assert (encoder.facts.tuned, encoder.facts.path) == (False, "stock transformers")
    assert reason in encoder.facts.notes[0]
    assert cosine(embed(encoder, ITEMS["image"]), expected(built("siglip"), "image")) > 0.99999


def test_an_uncovered_model_falls_back_but_never_from_int8(tmp_path):
    folder = tiny.clip(tmp_path, vision={"hidden_act": "relu"})
    assert "activation relu" in load(folder, "image").facts.notes[0]
    with pytest.raises(ModelError, match=r"cannot run in int8.*activation relu"):
        load(folder, "image", precision="int8")


def test_old_clip_configs_pool_the_highest_id(tmp_path):
    folder = tiny.clip(tmp_path, text={"eos_token_id": 2})
    encoder = load(folder, "text")
    assert encoder.facts.tuned
    assert cosine(embed(encoder, ITEMS["text"]), expected(folder, "text")) > 0.99999


@pytest.mark.parametrize("activation", kernels.ACTIVATIONS)
def test_fused_activations_are_torchs(activation):
    dense = kernels.Dense(torch.eye(16), torch.zeros(16), activation)
    rows = torch.linspace(-6, 6, 160).view(10, 16)
    fused = kernels.PackedLinear(dense, torch.float32)(rows)
    torch.testing.assert_close(fused, kernels.ACTIVATIONS[activation](rows.clone()))
