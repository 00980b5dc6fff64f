"""One transformer, for every family and both towers. The residual stream is always fp32."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from harness.models.tuned.kernels import Attention, Dense, Linear
from harness.models.tuned.layout import BlockWeights, Layout


@dataclass(frozen=True)
class Route:
    """The kernels that a tower runs on."""

    name: str
    precision: str
    linear: Callable[[Dense], Linear]
    fp32_linear: Callable[[Dense], Linear]
    """For the last block, which costs little and decides much."""
    attention: Attention
    attention_dtype: torch.dtype


class Tower:
    def __init__(self, layout: Layout, route: Route, device: torch.device) -> None:
        self._embed, self._head = layout.embed.to(device), layout.head.to(device)
        self._position, self._causal = layout.position, layout.causal
        self._blocks = [Block(each, route, device, layout.causal) for each in layout.blocks[:-1]]
        self._last = LastBlock(layout.blocks[-1], route, device, layout.probe)

    def __call__(self, inputs: Tensor) -> Tensor:
        """From pixels or token ids. A causal tower needs no mask: padding follows the end token."""
        states = self._embed(inputs).contiguous()
        for block in self._blocks:
            block(states)
        if callable(self._position):
            positions = self._position(inputs)
        else:
            positions = torch.full((len(states),), self._position, device=states.device)
        vectors: Tensor = self._head(self._last(states, positions, self._causal))
        return vectors


class Block:
    def __init__(
        self, weights: BlockWeights, route: Route, device: torch.device, causal: bool
    ) -> None:
        three = (weights.query, weights.key, weights.value)
        self._qkv = route.linear(
            Dense(
                torch.cat([each.weight for each in three]), torch.cat([each.bias for each in three])
            )
        )
        self._out = route.linear(weights.out)
        self._norm = weights.attention_norm.to(device)
        self._mlp = Mlp(weights, route.linear, device)
        self._heads, self._route, self._causal = weights.heads, route, causal

    def __call__(self, states: Tensor) -> None:
        """Updates (item, token, width) in place."""
        items, tokens, width = states.shape
        rows = states.view(-1, width)
        qkv = self._qkv(self._norm(rows)).to(self._route.attention_dtype)
        mixed = self._route.attention(qkv.view(items, tokens, 3, self._heads, -1), self._causal)
        rows += self._out(mixed.reshape(len(rows), -1))
        del qkv, mixed  # the MLP reuses their memory while it is still cached
        self._mlp(rows)


class Mlp:
    def __init__(
        self, weights: BlockWeights, linear: Callable[[Dense], Linear], device: torch.device
    ) -> None:
        self._norm = weights.mlp_norm.to(device)
        self._up, self._down = linear(weights.up), linear(weights.down)

    def __call__(self, rows: Tensor) -> None:
        rows += self._down(self._up(self._norm(rows)))


class LastBlock:
    """A block's output for one query of each item.

    With one query, the key projection can be applied to the query and the value projection to the
    mixed tokens, so neither is applied to every token. The key's bias cancels in the softmax.
    """

    def __init__(
        self, weights: BlockWeights, route: Route, device: torch.device, probe: Tensor | None
    ) -> None:
        self._norm = weights.attention_norm.to(device)
        self._query, self._out = route.fp32_linear(weights.query), route.fp32_linear(weights.out)
        self._key, self._value, self._value_bias = (
            torch.unflatten(tensor, 0, (weights.heads, -1)).to(device, copy=True)
            for tensor in (weights.key.weight, weights.value.weight, weights.value.bias)
        )
        self._mlp = Mlp(weights, route.fp32_linear, device)
        self._probe = None if probe is None else probe.to(device)

    def __call__(self, states: Tensor, positions: Tensor, causal: bool) -> Tensor:
        items, tokens, _ = states.shape
        normed = self._norm(states)
        pooled = torch.arange(items, device=states.device), positions
        asking = normed[pooled] if self._probe is None else self._probe.repeat(items, 1)
        query = self._query(asking).view(items, len(self._key), -1)
        scores = torch.einsum("ihd,hdw->ihw", query, self._key) @ normed.mT
        if causal:
            later = torch.arange(tokens, device=states.device) > positions[:, None, None]
            scores.masked_fill_(later, -torch.inf)
        mixed = torch.einsum("ihw,hdw->ihd", scores.softmax(-1) @ normed, self._value)
        rows = self._out((mixed + self._value_bias).flatten(1))
        if self._probe is None:
            rows += states[pooled]
        self._mlp(rows)
        return rows
