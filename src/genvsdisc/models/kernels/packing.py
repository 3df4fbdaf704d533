"""Batches without padding.

A batch's sequences lie end to end in one row of T tokens, so embeddings, linear layers and the
head compute real tokens only, and batches can be drawn at random. Only attention needs the
boundaries: it regroups the sequences into rectangles of similar length.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from genvsdisc.data.rows import Ints

SHORTEST_SHARE = 0.6  # a rectangle's shortest sequence, against its longest


@dataclass(frozen=True)
class Example:
    """One input sequence, and what is to be predicted where."""

    tokens: Ints  # (L,)
    where: Ints  # (M,) positions that have a target
    targets: Ints  # (M,)
    weights: NDArray[np.float64]  # (M,) of each target in the loss
    mass: float = 1.0  # a batch's loss is its weighted sum over its total mass
    sigma: float = 0.0  # noise level, for diffusion


@dataclass(frozen=True)
class Rectangles:
    """Where each packed token goes for attention, and how it comes back."""

    spread: Tensor  # (S,) the token in each slot; spare slots repeat one
    collect: Tensor  # (T,) the slot of each token
    real: tuple[Tensor, ...]  # (B, 1, 1, L) for each rectangle: false in spare slots


@dataclass(frozen=True)
class Batch:
    tokens: Tensor  # (T,)
    positions: Tensor  # (T,) within each sequence
    lengths: Tensor  # (B,)
    sigma: Tensor  # (B,)
    where: Tensor  # (M,) into the T tokens
    owner: Tensor  # (M,) the sequence of each target
    targets: Tensor  # (M,)
    weights: Tensor  # (M,)
    rectangles: Rectangles
    sequence: Tensor  # (T,) of each token
    one_target_each: bool


def split(examples: Sequence[Example], max_tokens: int) -> Iterator[Sequence[Example]]:
    """Consecutive runs of at most `max_tokens` tokens, or of one example."""
    first = tokens = 0
    for index, example in enumerate(examples):
        if index > first and tokens + len(example.tokens) > max_tokens:
            yield examples[first:index]
            first, tokens = index, 0
        tokens += len(example.tokens)
    yield examples[first:]


def pack(examples: Sequence[Example], device: torch.device) -> Batch:
    lengths = np.array([len(example.tokens) for example in examples])
    starts = np.cumsum(lengths) - lengths
    counts = np.array([len(example.where) for example in examples])
    owner, sequence = (np.repeat(np.arange(len(examples)), each) for each in (counts, lengths))
    arrays = {
        "tokens": np.concatenate([example.tokens for example in examples]),
        "positions": np.arange(len(sequence)) - starts[sequence],
        "sequence": sequence,
        "lengths": lengths,
        "sigma": np.array([example.sigma for example in examples], dtype=np.float32),
        "where": np.concatenate([example.where for example in examples]) + starts[owner],
        "owner": owner,
        "targets": np.concatenate([example.targets for example in examples]),
        "weights": np.concatenate([example.weights for example in examples], dtype=np.float32),
    }
    tensors = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
    rectangles = _rectangles(starts, lengths, device)
    return Batch(**tensors, rectangles=rectangles, one_target_each=bool((counts == 1).all()))


def _rectangles(starts: Ints, lengths: Ints, device: torch.device) -> Rectangles:
    left = np.argsort(-lengths, kind="stable")
    slots, masks = [], []
    while len(left):
        longest = lengths[left[0]]
        fits = lengths[left] >= SHORTEST_SHARE * longest
        group, left = left[fits], left[~fits]
        real = np.arange(longest) < lengths[group, None]  # (B, L)
        slots.append((starts[group, None] + np.arange(longest) * real).ravel())
        masks.append(real)
    spread = np.concatenate(slots)
    used = np.flatnonzero(np.concatenate([mask.ravel() for mask in masks]))
    collect = np.empty_like(used)
    collect[spread[used]] = used
    return Rectangles(
        torch.from_numpy(spread).to(device),
        torch.from_numpy(collect).to(device),
        tuple(torch.from_numpy(mask[:, None, None]).to(device) for mask in masks),
    )


def packed_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    rectangles: Rectangles,
    dropout: float = 0.0,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """An attention function for `transformers`: (1, H, T, D) three times to (1, T, H, D)."""
    sizes = [real.numel() for real in rectangles.real]
    parts = [
        x.squeeze(0).transpose(0, 1).index_select(0, rectangles.spread).split(sizes)
        for x in (query, key, value)
    ]
    outputs = []
    for real, *slots in zip(rectangles.real, *parts, strict=True):
        q, k, v = (x.unflatten(0, (len(real), -1)).transpose(1, 2) for x in slots)  # (B, H, L, D)
        # Spare slots come last, so a causal mask already hides them.
        mask = None if module.is_causal else real
        output = F.scaled_dot_product_attention(
            q, k, v, mask, dropout, is_causal=module.is_causal, scale=scaling
        )
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs).index_select(0, rectangles.collect)[None], None


def single_query_attention(
    query: Tensor, key: Tensor, value: Tensor, batch: Batch, dropout: float
) -> Tensor:
    """One query for each sequence, which sees all of it: (B, H, D) and twice (T, H, D), to
    (B, H, D). A token meets one query only, so only the softmax needs a rectangle."""
    query, key, value = query.float(), key.float(), value.float()  # under autocast too
    scores = (query.index_select(0, batch.sequence) * key).sum(2) / math.sqrt(key.shape[2])
    slots, longest = (batch.sequence, batch.positions), batch.rectangles.real[0].shape[-1]
    padded = scores.new_full((len(query), longest, key.shape[1]), -math.inf)
    shares = F.dropout(padded.index_put(slots, scores).softmax(1)[slots], dropout)  # (T, H)
    return torch.zeros_like(query).index_add(0, batch.sequence, shares[..., None] * value)
