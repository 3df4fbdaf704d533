"""Batches without padding.

A batch's B sequences lie end to end in one row of T tokens. Embeddings, linear layers and the head
therefore compute real tokens only, and a batch need not hold texts of similar length. Only
attention needs the boundaries. It regroups the sequences into rectangles: groups of sequences of
similar length, each padded to its longest.

In shapes, M is the number of targets, L a sequence's length, H the number of attention heads and D
the width of one head.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from genvsdisc.data.rows import Ints

SHORTEST_SHARE = 0.6  # a sequence joins a rectangle if it has this share of the longest's length
GPU_GROUPS = 4  # the most rectangles on a GPU, where a call costs more than some padding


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
    return pack_all([examples], device)[0]


def pack_all(runs: Iterable[Sequence[Example]], device: torch.device) -> list[Batch]:
    """A batch for each run of examples. They all reach the device in one copy."""
    most_groups = None if device.type == "cpu" else GPU_GROUPS
    packed = [_arrays(run, most_groups) for run in runs]
    flat = [array for arrays, masks in packed for array in (*arrays.values(), *masks)]
    tensors, batches = iter(to_device(flat, device)), []
    for arrays, masks in packed:
        named = {name: next(tensors) for name in arrays}
        real = tuple(next(tensors) for _ in masks)
        rectangles = Rectangles(named.pop("spread"), named.pop("collect"), real)
        one_each = np.array_equal(arrays["owner"], np.arange(len(arrays["lengths"])))
        batches.append(Batch(**named, rectangles=rectangles, one_target_each=one_each))
    return batches


def to_device(arrays: Sequence[NDArray[Any]], device: torch.device) -> list[Tensor]:
    """A GPU gets the arrays' bytes end to end, in a copy that the host does not wait for."""
    tensors = [torch.from_numpy(array) for array in arrays]
    if device.type == "cpu":
        return tensors
    starts = np.cumsum([0, *(8 * math.ceil(array.nbytes / 8) for array in arrays)]).tolist()
    buffer = torch.empty(starts.pop(), dtype=torch.uint8, pin_memory=device.type == "cuda")
    host = buffer.numpy()
    for start, array in zip(starts, arrays, strict=True):
        host[start : start + array.nbytes] = array.ravel().view(np.uint8)
    moved = buffer.to(device, non_blocking=True)
    return [
        moved[start : start + like.nbytes].view(like.dtype).view(like.shape)
        for start, like in zip(starts, tensors, strict=True)
    ]


def _arrays(
    examples: Sequence[Example], most_groups: int | None
) -> tuple[dict[str, NDArray[Any]], list[NDArray[np.bool_]]]:
    """The fields of `Batch` and `Rectangles` by name, and each rectangle's mask."""
    lengths = np.array([len(example.tokens) for example in examples])
    starts = np.cumsum(lengths) - lengths
    owner = np.repeat(np.arange(len(examples)), [len(example.where) for example in examples])
    sequence = np.repeat(np.arange(len(examples)), lengths)
    slots, masks = [], []
    for group in length_groups(lengths, most_groups):
        columns = np.arange(lengths[group[0]])
        real = columns < lengths[group, None]  # (B, L)
        slots.append((starts[group, None] + np.where(real, columns, 0)).ravel())
        masks.append(real[:, None, None])
    spread = np.concatenate(slots)
    used = np.flatnonzero(np.concatenate([mask.ravel() for mask in masks]))
    collect = np.empty_like(used)
    collect[spread[used]] = used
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
        "spread": spread,
        "collect": collect,
    }
    return arrays, masks


def length_groups(lengths: Ints, most: int | None) -> list[Ints]:
    """The indices of the sequences in each rectangle, longest first."""
    share = SHORTEST_SHARE
    if most:  # wide enough that `most` groups span all the lengths
        share = min(share, (lengths.min() / lengths.max()) ** (1 / most))
    left, groups = np.argsort(-lengths, kind="stable"), list[Ints]()
    while len(left):
        fits = (lengths[left] >= share * lengths[left[0]]) | (len(groups) + 1 == most)
        groups.append(left[fits])
        left = left[~fits]
    return groups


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
        if q.is_cpu and q.dtype == torch.bfloat16:  # there, its gradient is far slower in bf16
            q, k, v = q.float(), k.float(), v.float()
        with torch.autocast("cpu", enabled=False) if q.is_cpu else nullcontext():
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
