"""The vocabulary head and its loss, a tile at a time.

The head is most of a small model's work, and its (tokens, vocabulary) logits most of the memory.
Both losses are f(logsumexp z) - z[target], so the gradient, f' softmax(z) - onehot(target), is
taken a chunk of tokens at a time, and the logits are never held whole. A chunk is cut again by
words, so that a tile is still in a CPU's cache when it is exponentiated and summed.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from genvsdisc.models.kernels.products import product

CPU_TOKENS, CPU_TILE = 1024, 2**18  # tokens in a chunk of a large vocabulary; logits in a tile
TILED_WIDTH = 192  # beyond it the product outweighs the exponential, and tiles grow with the width
GPU_TILE = 2**26
LOG2_E = 1 / math.log(2)
TAME_BITS = 64  # float32 reaches 127

# (logsumexp z, vocabulary size) -> (f, f')
Normaliser = Callable[[Tensor, int], tuple[Tensor, Tensor]]


def cross_entropy(total: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """-log softmax(z)[target]."""
    return total, torch.ones_like(total)


def score_entropy(total: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """sum(u) - log u[target] - 1, with u = exp(z) / size. `paradigms.diff` derives it."""
    mass = torch.exp(total - math.log(size))
    return mass + math.log(size) - 1, mass


def _chunks(states: Tensor, words: Tensor) -> Iterator[tuple[slice, list[slice]]]:
    """Runs of tokens of near-equal length, each with the runs of words that tile it."""
    cpu_tile = CPU_TILE * max(1, words.shape[1] // TILED_WIDTH)
    least, tile = (128, GPU_TILE) if states.is_cuda else (CPU_TOKENS, cpu_tile)
    if len(states):
        step = math.ceil(len(states) / math.ceil(len(states) / max(least, tile // len(words))))
        width = 64 * (tile // step // 64 + 1)
        blocks = [slice(first, first + width) for first in range(0, len(words), width)]
        for first in range(0, len(states), step):
            yield slice(first, first + step), blocks


def _most_bits(states: Tensor, words: Tensor, bias: Tensor | None) -> float:
    """A bound on |z|, by Cauchy-Schwarz. Small logits need no peak taken off."""
    reach = states.norm(dim=1).max() * words.norm(dim=1).max()
    return float(reach + (0 if bias is None else LOG2_E * bias.abs().max()))


def _softmax(
    states: Tensor,
    words: Tensor,
    bias: Tensor | None,
    blocks: list[slice],
    kept: list[Tensor] | None,
) -> tuple[Tensor, Tensor]:
    """logsumexp z, (C,), and c, (tiles, C, 1). On tile j, softmax(z) is c[j] kept[j]."""
    # In bits, since exp2 is twice as fast as exp.
    states, peaks, sums = states * LOG2_E, [], []
    tame = states.is_cpu and _most_bits(states, words, bias) < TAME_BITS  # as for most models
    for block in blocks:
        z = product(states, words[block].T).float()
        if bias is not None:
            z.add_(bias[block], alpha=LOG2_E)
        peaks.append(z.new_zeros(len(z), 1) if tame else z.amax(1, keepdim=True))
        sums.append((z if tame else z.sub_(peaks[-1])).exp2_().sum(1, keepdim=True))
        if kept is not None:
            kept.append(z)
    peak = (stacked := torch.stack(peaks)).amax(0)
    scales = stacked.sub_(peak).exp2_()
    total = (scales * torch.stack(sums)).sum(0)
    return (peak / LOG2_E + total.log())[:, 0], scales / total


def _chosen(states: Tensor, words: Tensor, bias: Tensor | None, targets: Tensor) -> Tensor:
    """(M,): z[target]."""
    return (states * words[targets]).sum(1) + (0 if bias is None else bias[targets])


class _WeightedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        words: Tensor,
        bias: Tensor | None,
        targets: Tensor,
        weights: Tensor,
        normaliser: Normaliser,
    ) -> Tensor:
        losses = -_chosen(states, words, bias, targets)
        # The one-hot part of each gradient touches one word per token.
        d_states = -weights[:, None] * words[targets]
        d_words = torch.zeros_like(words).index_add_(0, targets, -weights[:, None] * states)
        d_bias = None if bias is None else torch.zeros_like(bias).index_add_(0, targets, -weights)
        for rows, blocks in _chunks(states, words):
            tiles: list[Tensor] = []
            chunk, d_chunk = states[rows], d_states[rows]
            total, scales = _softmax(chunk, words, bias, blocks, tiles)
            value, slope = normaliser(total, len(words))
            losses[rows] += value
            scales *= (slope * weights[rows])[:, None]
            for block, e, c in zip(blocks, tiles, scales, strict=True):
                d_chunk.addcmul_(c, product(e, words[block]))
                d_words[block].add_(product(e.T, c * chunk))
                if d_bias is not None:
                    d_bias[block].addmv_(e.T, c[:, 0])
        ctx.save_for_backward(d_states, d_words, d_bias)
        return (losses * weights).sum()

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradients = (None if d is None else d.mul_(outer[0]) for d in ctx.saved_tensors)
        return *gradients, None, None, None


def weighted_loss(
    states: Tensor,
    words: Tensor,
    bias: Tensor | None,
    targets: Tensor,
    weights: Tensor,
    normaliser: Normaliser = cross_entropy,
) -> Tensor:
    """The weighted sum of the M targets' losses. states: (M, width); words: (V, width)."""
    if not torch.is_grad_enabled():
        return (token_losses(states, words, bias, targets, normaliser) * weights).sum()
    apply: Callable[..., Tensor] = _WeightedLoss.apply
    return apply(states.float(), words, bias, targets, weights, normaliser)


@torch.no_grad()
def token_losses(
    states: Tensor,
    words: Tensor,
    bias: Tensor | None,
    targets: Tensor,
    normaliser: Normaliser = cross_entropy,
) -> Tensor:
    """(M,): each target's loss."""
    losses = -_chosen(states.float(), words, bias, targets)
    for rows, blocks in _chunks(states, words):
        total, _ = _softmax(states[rows], words, bias, blocks, None)
        losses[rows] += normaliser(total, len(words))[0]
    return losses
