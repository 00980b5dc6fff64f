"""A linear layer in 8-bit integers."""

from functools import cache

import torch
from torch import Tensor

from harness.models.tuned.kernels import POST_OPS, ROWS, Dense

_ZERO = 128
"""Inputs are unsigned: oneDNN's kernel for signed ones can be thousands of times slower."""


class Int8Linear:
    """Weights have a scale for each output, and inputs are scaled as they come, so none is clipped.

    The first call calibrates it: each input channel is centred, and a channel that runs large is
    scaled down while its weights are scaled up (SmoothQuant). The rows of a call are one item's.
    """

    def __init__(self, dense: Dense) -> None:
        self._dense: Dense | None = dense
        self._post_op = POST_OPS[dense.activation]

    def __call__(self, rows: Tensor) -> Tensor:
        if self._dense:
            self._calibrate(self._dense, rows.float())
        rows = torch.addcmul(self._shift, rows, self._shrink)
        peak = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        if self._post_op[0] != "none":
            # An activation can be fused only under one scale. Normalised tokens lose little by it.
            step = max(peak.max().item(), 1e-20) / 127
            bias = torch.add(self._bias, self._unshift, alpha=step)
            return self._product(rows.mul_(1 / step), step, bias)
        steps = peak.clamp_min_(1e-20).div_(127)
        product = self._product(rows.mul_(1 / steps), 1.0, self._unshift)
        return torch.addcmul(self._bias, product, steps, out=product)

    def _product(self, rows: Tensor, step: float, bias: Tensor) -> Tensor:
        unsigned = rows.round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_ZERO)
        return _product(unsigned, step, self._weight, self._scales, bias, self._post_op)

    def _calibrate(self, dense: Dense, rows: Tensor) -> None:
        centre = rows[::3].median(0).values  # a few huge tokens would pull a mean off all others
        inputs, weights = _sizes(rows - centre), _sizes(dense.weight)
        self._shrink = (weights / inputs).sqrt()
        self._shift = -centre * self._shrink
        weight = dense.weight / self._shrink
        self._scales = weight.abs().amax(1).clamp_min(1e-20) / weight_levels()
        whole = weight.div_(self._scales[:, None]).round_()
        self._weight = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), [ROWS, len(centre)])
        self._unshift = -_ZERO * whole.sum(1) * self._scales
        self._bias = dense.bias + (dense.weight * centre).sum(1)
        self._dense = None


def _sizes(matrix: Tensor) -> Tensor:
    """Of each column, with a floor: a channel that probes leave quiet may be busy in a photo."""
    sizes = matrix.square().mean(0).sqrt()
    return sizes + 0.2 * sizes.median() + 1e-12


@cache
def weight_levels() -> int:
    """Without VNNI, pairs of products are added in 16 bits, which 8-bit weights would overflow."""
    rows, weight = torch.full((16, 64), 255, dtype=torch.uint8), torch.full((64, 64), 127)
    packed = torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), [ROWS, 64])
    product = _product(rows, 1.0, packed, torch.ones(64), torch.zeros(64), POST_OPS["none"])
    return 127 if bool((product == 255 * 127 * 64).all()) else 63


def _product(
    rows: Tensor,
    step: float,
    weight: Tensor,
    scales: Tensor,
    bias: Tensor,
    post_op: tuple[object, ...],
) -> Tensor:
    zeros = torch.zeros(len(scales), dtype=torch.long)
    product: Tensor = torch.ops.onednn.qlinear_pointwise(
        rows, step, 0, weight, scales, zeros, bias, 1.0, 0, torch.float32, *post_op
    )
    return product
