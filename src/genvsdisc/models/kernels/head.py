"""The vocabulary head and its loss, a tile at a time.

The head multiplies each state by the embedding matrix to give logits z. That is most of a small
model's work, and the (tokens, vocabulary) logits would be most of its memory. Both losses have the
form f(logsumexp z) - z[target], so the gradient, f' softmax(z) - onehot(target), can be computed
for one chunk of tokens at a time, and the logits are never held whole. Each chunk is split along
the vocabulary into tiles, so that a tile is still in the CPU's cache when it is exponentiated
and summed.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor

from genvsdisc.models.kernels.products import product

CPU_TOKENS = 1024  # tokens in a chunk, when the vocabulary is large
CPU_TILE = 2**18  # logits in a tile
TILED_WIDTH = 192  # in wider models the product outweighs the exponential, so tiles grow with width
GPU_TOKENS = 128
GPU_TILE = 2**26
LOG2_E = 1 / math.log(2)
SAFE_EXPONENT = 64  # float32 holds powers of two up to 2**127

# A normaliser defines a loss. It maps (logsumexp z, vocabulary size) to (f, f').
Normaliser = Callable[[Tensor, int], tuple[Tensor, Tensor]]
Logits = Callable[[Tensor, Tensor, Tensor | None], Tensor]  # of states, embeddings and bias
_logits: ContextVar[Logits | None] = ContextVar("logits", default=None)


@contextmanager
def unfused(logits: Logits) -> Iterator[None]:
    """Within this, `weighted_loss` gets its logits whole from the function, which may keep them."""
    token = _logits.set(logits)
    try:
        yield
    finally:
        _logits.reset(token)


def cross_entropy(total: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """-log softmax(z)[target]."""
    return total, torch.ones_like(total)


def score_entropy(total: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """sum(u) - log u[target] - 1, with u = exp(z) / size. See `models.paradigms.diff`."""
    mass = torch.exp(total - math.log(size))
    return mass + math.log(size) - 1, mass


def _chunks(states: Tensor, embeddings: Tensor) -> Iterator[tuple[slice, list[slice]]]:
    """Yields chunks of tokens of near-equal length, each with its blocks of the vocabulary."""
    count, vocabulary_size = len(states), len(embeddings)
    if count == 0:
        return
    if not states.is_cpu:
        tokens, tile = GPU_TOKENS, GPU_TILE
    else:
        tokens, tile = CPU_TOKENS, CPU_TILE * max(1, embeddings.shape[1] // TILED_WIDTH)
    chunks = math.ceil(count / max(tokens, tile // vocabulary_size))
    step = math.ceil(count / chunks)
    width = 64 * (tile // step // 64 + 1)
    blocks = [slice(first, first + width) for first in range(0, vocabulary_size, width)]
    for first in range(0, count, step):
        yield slice(first, first + step), blocks


def _logit_bound(states: Tensor, embeddings: Tensor, bias: Tensor | None) -> float:
    """A Cauchy-Schwarz bound on |z| in base 2. `states` are already scaled by LOG2_E."""
    reach = states.norm(dim=1).max() * embeddings.norm(dim=1).max()
    return float(reach + (0 if bias is None else LOG2_E * bias.abs().max()))


def _softmax(
    states: Tensor,
    embeddings: Tensor,
    bias: Tensor | None,
    blocks: list[slice],
    kept: list[Tensor] | None,
) -> tuple[Tensor, Tensor]:
    """Returns logsumexp z, (C,), and scales c, (tiles, C, 1), for a chunk of C tokens.

    The exponentiated tiles are appended to `kept`, if given. On tile j, softmax(z) is c[j] kept[j].
    """
    states = states * LOG2_E  # we work in base 2, since exp2 is twice as fast as exp
    # Most models' logits are too small to overflow, so their maximum need not be subtracted.
    safe = states.is_cpu and _logit_bound(states, embeddings, bias) < SAFE_EXPONENT
    peaks, sums = [], []
    for block in blocks:
        z = product(states, embeddings[block].T).float()
        if bias is not None:
            z.add_(bias[block], alpha=LOG2_E)
        if safe:
            peaks.append(z.new_zeros(len(z), 1))
        else:
            peaks.append(z.amax(1, keepdim=True))
            z.sub_(peaks[-1])
        sums.append(z.exp2_().sum(1, keepdim=True))
        if kept is not None:
            kept.append(z)
    stacked = torch.stack(peaks)
    peak = stacked.amax(0)
    scales = stacked.sub_(peak).exp2_()
    total = (scales * torch.stack(sums)).sum(0)
    return (peak / LOG2_E + total.log())[:, 0], scales / total


def _target_logits(
    states: Tensor, embeddings: Tensor, bias: Tensor | None, targets: Tensor
) -> Tensor:
    """z[target] for each token, (M,)."""
    return (states * embeddings[targets]).sum(1) + (0 if bias is None else bias[targets])


class _WeightedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        embeddings: Tensor,
        bias: Tensor | None,
        targets: Tensor,
        weights: Tensor,
        normaliser: Normaliser,
    ) -> Tensor:
        losses = -_target_logits(states, embeddings, bias, targets)
        # The one-hot part of each gradient touches one embedding per token.
        d_states = -weights[:, None] * embeddings[targets]
        d_embeddings = None
        if ctx.needs_input_grad[1]:
            d_embeddings = torch.zeros_like(embeddings)
            d_embeddings.index_add_(0, targets, -weights[:, None] * states)
        d_bias = None if bias is None else torch.zeros_like(bias).index_add_(0, targets, -weights)
        for rows, blocks in _chunks(states, embeddings):
            tiles: list[Tensor] = []
            chunk, d_chunk = states[rows], d_states[rows]
            total, scales = _softmax(chunk, embeddings, bias, blocks, tiles)
            value, slope = normaliser(total, len(embeddings))
            losses[rows] += value
            scales *= (slope * weights[rows])[:, None]
            for block, e, c in zip(blocks, tiles, scales, strict=True):
                d_chunk.addcmul_(c, product(e, embeddings[block]))
                if d_embeddings is not None:
                    d_embeddings[block].add_(product(e.T, c * chunk))
                if d_bias is not None:
                    d_bias[block].addmv_(e.T, c[:, 0])
        ctx.save_for_backward(d_states, d_embeddings, d_bias)
        return (losses * weights).sum()

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradients = (None if d is None else d.mul_(outer[0]) for d in ctx.saved_tensors)
        return *gradients, None, None, None


def weighted_loss(
    states: Tensor,
    embeddings: Tensor,
    bias: Tensor | None,
    targets: Tensor,
    weights: Tensor,
    normaliser: Normaliser = cross_entropy,
) -> Tensor:
    """The weighted sum of the M targets' losses. states: (M, width); embeddings: (V, width)."""
    if not torch.is_grad_enabled():
        return (token_losses(states, embeddings, bias, targets, normaliser) * weights).sum()
    if logits := _logits.get():
        z = logits(states, embeddings, bias).float()
        value = normaliser(z.logsumexp(1), len(embeddings))[0]
        return ((value - z.gather(1, targets[:, None])[:, 0]) * weights).sum()
    apply: Callable[..., Tensor] = _WeightedLoss.apply
    return apply(states.float(), embeddings, bias, targets, weights, normaliser)


@torch.no_grad()
def token_losses(
    states: Tensor,
    embeddings: Tensor,
    bias: Tensor | None,
    targets: Tensor,
    normaliser: Normaliser = cross_entropy,
) -> Tensor:
    """Each target's loss, (M,)."""
    losses = -_target_logits(states.float(), embeddings, bias, targets)
    for rows, blocks in _chunks(states, embeddings):
        total, _ = _softmax(states[rows], embeddings, bias, blocks, None)
        losses[rows] += normaliser(total, len(embeddings))[0]
    return losses
