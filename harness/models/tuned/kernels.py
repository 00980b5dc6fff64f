"""Ways to compute a linear layer and attention. Rows are tokens, of all a batch's items."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

ROWS = 800
"""About how many tokens a batch has on a CPU: enough for a full-speed product, and still cached."""

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda x: x,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": partial(functional.silu, inplace=True),
}
POST_OPS: dict[str, tuple[str, list[float], str]] = {
    "none": ("none", [], ""),
    "gelu": ("gelu", [], "none"),
    "gelu_tanh": ("gelu", [], "tanh"),
    "silu": ("swish", [], ""),
}


@dataclass(frozen=True)
class Dense:
    """A linear layer's fp32 weights, and the activation after it."""

    weight: Tensor
    bias: Tensor
    activation: str = "none"


Linear = Callable[[Tensor], Tensor]


class TorchLinear:
    """Torch's own product: MKL, OpenBLAS, Accelerate or cuBLAS."""

    def __init__(self, dense: Dense, dtype: torch.dtype, device: torch.device) -> None:
        self._weight = dense.weight.to(device, dtype, copy=True)
        self._bias = dense.bias.to(device, dtype, copy=True)
        self._activation = ACTIVATIONS[dense.activation]

    def __call__(self, rows: Tensor) -> Tensor:
        rows = rows.to(self._weight.dtype)
        return self._activation(functional.linear(rows, self._weight, self._bias))


class PackedLinear:
    """oneDNN's product, on weights laid out for it once, with the activation fused in."""

    def __init__(self, dense: Dense, dtype: torch.dtype) -> None:
        self._weight = torch.ops.mkldnn._reorder_linear_weight(dense.weight.to(dtype), ROWS)
        self._bias = dense.bias.to(dtype, copy=True)
        self._post_op = POST_OPS[dense.activation]

    def __call__(self, rows: Tensor) -> Tensor:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows.to(self._bias.dtype), self._weight, self._bias, *self._post_op
        )
        return product


Attention = Callable[[Tensor, bool], Tensor]
"""From (item, token, 3, head, width) to (item, token, head, width). Queries are already scaled."""


def fused_attention(qkv: Tensor, causal: bool) -> Tensor:
    query, key, value = qkv.permute(2, 0, 3, 1, 4)
    mixed = functional.scaled_dot_product_attention(query, key, value, is_causal=causal, scale=1.0)
    return mixed.transpose(1, 2)


def product_attention(qkv: Tensor, causal: bool) -> Tensor:
    """In half precision torch gives these products to oneDNN, but not those of its fused kernel."""
    if causal:
        return fused_attention(qkv, causal)
    items = qkv.permute(0, 2, 3, 1, 4)
    mixed = [(query @ key.mT).softmax(-1) @ value for query, key, value in items]
    return torch.stack([each.transpose(0, 1) for each in mixed])


def convolved_attention(qkv: Tensor, causal: bool) -> Tensor:
    """Each head is one group of a 1x1 convolution: torch's only batched fp32 product on oneDNN."""
    if causal:
        return fused_attention(qkv, causal)
    _, tokens, _, heads, _ = qkv.shape

    def by_head(rows: Tensor, weight: Tensor) -> Tensor:
        image = rows.reshape(1, tokens, 1, -1).permute(0, 3, 1, 2)
        kernel = weight.reshape(-1, weight.shape[-1], 1, 1)
        product = torch.mkldnn_convolution(image, kernel, None, (0, 0), (1, 1), (1, 1), heads)
        return product.permute(0, 2, 3, 1).reshape(tokens, heads, -1)

    mixed = []
    for query, key, value in qkv.transpose(1, 2):
        shares = by_head(query.contiguous(), key.transpose(0, 1)).softmax(-1)
        mixed.append(by_head(shares, value.permute(1, 2, 0)))
    return torch.stack(mixed)
