"""Batches without padding.

A batch's B sequences lie end to end in one row of T tokens. Embeddings, linear layers and the head
therefore compute real tokens only, and a batch need not hold texts of similar length. Only
attention needs the boundaries. It regroups the sequences into rectangles: groups of sequences of
similar length, each padded to its longest.

In shapes, M is the number of targets, L a sequence's length, H the number of attention heads and D
the width of one head.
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

SHORTEST_SHARE = 0.6  # a sequence joins a rectangle if it has this share of the longest's length


@dataclass(frozen=True)
class Example:
    """One input sequence, and what is to be predicted where."""

    tokens: Ints  # (L,)
    where: Ints  # (M,) positions that have a target
    targets: Ints  # (M,)
    weights: NDArray[np.float64]  # (M,) each target's weight in the loss
    mass: float = 1.0  # a batch's loss is its weighted sum divided by its examples' total mass
    sigma: float = 0.0  # noise level, for diffusion


@dataclass(frozen=True)
class Rectangles:
    """The mapping between the T packed tokens and the S slots of the padded rectangles."""

    spread: Tensor  # (S,) the token in each slot; padding repeats the sequence's first token
    collect: Tensor  # (T,) the slot of each token
    real: tuple[Tensor, ...]  # (B, 1, 1, L) for each rectangle: false in padding slots


@dataclass(frozen=True)
class Batch:
    tokens: Tensor  # (T,)
    positions: Tensor  # (T,) each token's position within its sequence
    lengths: Tensor  # (B,)
    sigma: Tensor  # (B,)
    where: Tensor  # (M,) each target's index among the T tokens
    owner: Tensor  # (M,) the sequence of each target
    targets: Tensor  # (M,)
    weights: Tensor  # (M,)
    rectangles: Rectangles
    sequence: Tensor  # (T,) the sequence of each token
    one_target_each: bool


def split(examples: Sequence[Example], max_tokens: int) -> Iterator[Sequence[Example]]:
    """Yields micro-batches of at most `max_tokens` tokens. A longer example is yielded alone."""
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
    owner = np.repeat(np.arange(len(examples)), counts)
    sequence = np.repeat(np.arange(len(examples)), lengths)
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
        slots.append((starts[group, None] + np.where(real, np.arange(longest), 0)).ravel())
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
    """An attention function for `transformers`. Inputs are (1, H, T, D); output is (1, T, H, D)."""
    sizes = [real.numel() for real in rectangles.real]
    parts = [
        x.squeeze(0).transpose(0, 1).index_select(0, rectangles.spread).split(sizes)
        for x in (query, key, value)
    ]
    outputs = []
    for real, *slots in zip(rectangles.real, *parts, strict=True):
        q, k, v = (x.unflatten(0, (len(real), -1)).transpose(1, 2) for x in slots)  # (B, H, L, D)
        # Padding comes last, so a causal mask already hides it.
        mask = None if module.is_causal else real
        output = F.scaled_dot_product_attention(
            q, k, v, mask, dropout, is_causal=module.is_causal, scale=scaling
        )
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs).index_select(0, rectangles.collect)[None], None


def single_query_attention(
    query: Tensor, key: Tensor, value: Tensor, batch: Batch, dropout: float
) -> Tensor:
    """Attention in which each sequence has one query, which attends to the whole sequence.

    `query` and the result are (B, H, D); `key` and `value` are (T, H, D). Each token meets only
    one query, so only the softmax needs padding.
    """
    query, key, value = query.float(), key.float(), value.float()  # under autocast too
    scores = (query.index_select(0, batch.sequence) * key).sum(2) / math.sqrt(key.shape[2])
    slots = (batch.sequence, batch.positions)
    longest = batch.rectangles.real[0].shape[-1]
    padded = scores.new_full((len(query), longest, key.shape[1]), -math.inf)
    shares = F.dropout(padded.index_put(slots, scores).softmax(1)[slots], dropout)  # (T, H)
    return torch.zeros_like(query).index_add(0, batch.sequence, shares[..., None] * value)
