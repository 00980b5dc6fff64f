"""Where each family's stock model keeps the parts that they all share."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn

from harness.models.encoder import Modality
from harness.models.tuned.kernels import Dense

_ACTIVATIONS = {
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "quick_gelu": "silu",
    "silu": "silu",
}
_QUICK_GELU = 1.702
_MOST_COPIED_WEIGHTS = 100_000_000


class NotCovered(Exception):
    """The tuned path cannot stand in for this model. The message says why."""


@dataclass(frozen=True)
class BlockWeights:
    """A pre-norm transformer block."""

    heads: int
    attention_norm: nn.Module
    query: Dense
    """Divided by the root of a head's width."""
    key: Dense
    value: Dense
    out: Dense
    mlp_norm: nn.Module
    up: Dense
    down: Dense


@dataclass(frozen=True)
class Layout:
    """A tower is `embed`, blocks, a last block that is needed for one token only, and `head`."""

    embed: nn.Module
    blocks: list[BlockWeights]
    head: nn.Module
    position: Callable[[Tensor], Tensor] | int = 0
    """The pooled token, or how to find it from the token ids."""
    probe: Tensor | None = None
    """A learnt query that the last block uses in place of a token."""
    causal: bool = False


def layout_of(model: Any, modality: Modality) -> Layout:
    """Small modules are copied, so that they do not keep the checkpoint's file in memory."""
    kind = type(model).__name__
    if not type(model).__module__.startswith("transformers.") or (kind, modality) not in _LAYOUTS:
        raise NotCovered(f"it does not cover the {modality} tower of a {kind}")
    layout = _LAYOUTS[kind, modality](model)
    # A multilingual vocabulary is most of its tower, and little of it is ever read.
    huge = sum(weight.numel() for weight in layout.embed.parameters()) > _MOST_COPIED_WEIGHTS
    embed = layout.embed if huge else deepcopy(layout.embed)
    return replace(layout, embed=embed, head=deepcopy(layout.head))


def _clip_image(model: Any) -> Layout:
    tower = model.vision_model
    embed = nn.Sequential(tower.embeddings, tower.pre_layrnorm)
    return Layout(
        embed, _blocks(tower), nn.Sequential(tower.post_layernorm, model.visual_projection)
    )


def _clip_text(model: Any) -> Layout:
    tower, end = model.text_model, model.config.text_config.eos_token_id

    def position(ids: Tensor) -> Tensor:
        return (ids if end == 2 else (ids == end).int()).argmax(1)

    head = nn.Sequential(tower.final_layer_norm, model.text_projection)
    return Layout(tower.embeddings, _blocks(tower), head, position, causal=True)


def _siglip_image(model: Any) -> Layout:
    tower = getattr(model, "vision_model", model)
    if not tower.use_head:
        raise NotCovered("this SigLIP has no pooling head")
    head, attention = tower.head, tower.head.attention
    projections = map(Dense, attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3))
    parts = [*projections, *map(_dense, (attention.out_proj, head.mlp.fc1, head.mlp.fc2))]
    pool = _block(tower.config, tower.post_layernorm, head.layernorm, parts)
    blocks = [*_blocks(tower), pool]
    return Layout(tower.embeddings, blocks, nn.Identity(), probe=head.probe[0].clone())


def _siglip_text(model: Any) -> Layout:
    tower = model.text_model
    head = nn.Sequential(tower.final_layer_norm, tower.head)
    return Layout(tower.embeddings, _blocks(tower), head, position=-1)


def _vit(model: Any) -> Layout:
    blocks = [
        _block(model.config, layer.layernorm_before, layer.layernorm_after, _parts(layer))
        for layer in model.layers
    ]
    return Layout(model.embeddings, blocks, model.layernorm)


def _dinov2(model: Any) -> Layout:
    if model.config.use_swiglu_ffn:
        raise NotCovered("it does not cover SwiGLU")
    blocks = []
    for layer in model.encoder.layer:
        block = _block(model.config, layer.norm1, layer.norm2, _parts(layer))
        out = _scaled(block.out, layer.layer_scale1.lambda1)
        blocks.append(replace(block, out=out, down=_scaled(block.down, layer.layer_scale2.lambda1)))
    return Layout(model.embeddings, blocks, model.layernorm)


_LAYOUTS = {
    ("CLIPModel", "image"): _clip_image,
    ("CLIPModel", "text"): _clip_text,
    ("CLIPVisionModelWithProjection", "image"): _clip_image,
    ("SiglipModel", "image"): _siglip_image,
    ("SiglipModel", "text"): _siglip_text,
    ("SiglipVisionModel", "image"): _siglip_image,
    ("Siglip2Model", "text"): _siglip_text,
    ("ViTModel", "image"): _vit,
    ("Dinov2Model", "image"): _dinov2,
}


def _blocks(tower: Any) -> list[BlockWeights]:
    return [
        _block(tower.config, layer.layer_norm1, layer.layer_norm2, _parts(layer))
        for layer in tower.encoder.layers
    ]


def _parts(layer: Any) -> list[Dense]:
    if hasattr(layer, "self_attn"):
        attention = attrgetter("q_proj", "k_proj", "v_proj", "out_proj")(layer.self_attn)
    else:
        attention = attrgetter("q_proj", "k_proj", "v_proj", "o_proj")(layer.attention)
    return [_dense(linear) for linear in (*attention, layer.mlp.fc1, layer.mlp.fc2)]


def _block(config: Any, before: nn.Module, after: nn.Module, parts: list[Dense]) -> BlockWeights:
    query, key, value, out, up, down = parts
    if config.hidden_act not in _ACTIVATIONS:
        raise NotCovered(f"it does not cover the activation {config.hidden_act}")
    if config.hidden_act == "quick_gelu":  # x * sigmoid(cx) is silu(cx) / c
        up, down = _scaled(up, _QUICK_GELU), Dense(down.weight / _QUICK_GELU, down.bias)
    up = replace(up, activation=_ACTIVATIONS[config.hidden_act])
    heads = config.num_attention_heads
    query = _scaled(query, (len(query.bias) // heads) ** -0.5)
    return BlockWeights(heads, deepcopy(before), query, key, value, out, deepcopy(after), up, down)


def _dense(linear: Any) -> Dense:
    bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias
    return Dense(linear.weight, bias)


def _scaled(dense: Dense, factors: Tensor | float) -> Dense:
    column = torch.as_tensor(factors).reshape(-1, 1)
    return Dense(dense.weight * column, dense.bias * factors)
