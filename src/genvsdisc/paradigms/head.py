"""The vocabulary head and its loss, a few tokens at a time.

The head is most of a small model's work, and its (tokens, vocabulary) logits most of the memory.
Both losses are f(logsumexp z) - z[target], so a chunk's gradient, f' softmax(z) - onehot(target),
is taken while the chunk is in cache, and the logits are never held whole.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

# (logsumexp z, vocabulary size) -> (f, f')
Normaliser = Callable[[Tensor, int], tuple[Tensor, Tensor]]


def cross_entropy(total: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """-log softmax(z)[target]."""
    return total, torch.ones_like(total)


def score_entropy(total: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """sum(u) - log u[target] - 1, with u = exp(z) / size. `paradigms.diff` derives it."""
    mass = torch.exp(total - math.log(size))
    return mass + math.log(size) - 1, mass


def _chunks(
    states: Tensor, words: Tensor, bias: Tensor | None, targets: Tensor, normaliser: Normaliser
) -> Iterator[tuple[slice, Tensor, Tensor, Tensor]]:
    """Yields rows, their losses (C,), and e (C, V) and c (C, 1) with f' softmax(z) = c e."""
    step = max(128, (2**26 if states.is_cuda else 2**19) // len(words))
    for first in range(0, len(states), step):
        rows = slice(first, first + step)
        z = F.linear(states[rows], words, bias).float()
        chosen = z.gather(1, targets[rows, None])
        peak = z.amax(1, keepdim=True)
        e = z.sub_(peak).exp_()
        total = e.sum(1, keepdim=True)
        value, slope = normaliser(peak + total.log(), len(words))
        yield rows, (value - chosen)[:, 0], e, slope / total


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
        loss = weights.new_zeros(())
        # The one-hot part of each gradient touches one word per token.
        d_states = -weights[:, None] * words[targets]
        d_words = torch.zeros_like(words).index_add_(0, targets, -weights[:, None] * states)
        d_bias = None if bias is None else torch.zeros_like(bias).index_add_(0, targets, -weights)
        for rows, losses, e, c in _chunks(states, words, bias, targets, normaliser):
            loss += (losses * weights[rows]).sum()
            c = c * weights[rows, None]
            d_states[rows] += c * (e @ words)
            d_words.addmm_(e.T, c * states[rows])
            if d_bias is not None:
                d_bias.addmv_(e.T, c[:, 0])
        ctx.save_for_backward(d_states, d_words, d_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradients = (None if d is None else d * outer[0] for d in ctx.saved_tensors)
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
    losses = torch.empty(len(states), device=states.device)
    for rows, chunk, _, _ in _chunks(states, words, bias, targets, normaliser):
        losses[rows] = chunk
    return losses
