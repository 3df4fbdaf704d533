"""Each example's own gradient, from one backward pass over a packed batch.

A layer's gradient is a sum over the rows of its input. For a linear layer with inputs x and output
gradients d, it is the sum of the outer products d[r] x[r]. A packed batch keeps each example's rows
together, so summing over those alone gives that example's gradient. A parameter that is used twice,
as the embeddings are by the head, gets the sum of both uses.

Gradients are formed for a block of E examples at a time, so memory does not grow with the batch.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from genvsdisc.models.backbones.general import MOST_TOKENS, General
from genvsdisc.models.kernels.head import unfused
from genvsdisc.models.kernels.packing import Batch, Example, pack, split, to_device
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.training.method import precision

KINDS = {nn.Linear: "linear", Conv1D: "conv", nn.Embedding: "lookup", nn.LayerNorm: "norm"}
BLOCK = 2**22  # values in a block of gradients, unless one example has more


@dataclass
class Use:
    """One call of a layer, on R rows."""

    kind: str
    weight: Tensor
    bias: Tensor | None
    x: Tensor  # (R, inputs), or (R,) for a lookup
    output: Tensor

    def add_gradients(self, x: Tensor, d: Tensor, into: dict[Tensor, Tensor]) -> None:
        """The inputs x, and the gradients d at the outputs, are (E, L, ...). Padding has d = 0."""
        examples, outputs = len(d), d.shape[2]
        weight = into[self.weight][:examples]
        # Diffusion's head leaves out the last row of both its parameters.
        if self.kind == "linear":
            weight[:, :outputs].baddbmm_(d.mT, x)
        elif self.kind == "conv":
            weight.baddbmm_(x.mT, d)
        elif self.kind == "lookup":
            weight.scatter_add_(1, x[..., None].expand_as(d), d)
        else:
            weight.add_((d * x).sum(1))
        if self.bias is not None:
            into[self.bias][:examples, :outputs].add_(d.sum(1))


def _padded_rows(bounds: Sequence[int], device: torch.device) -> list[Tensor]:
    """Example i has the rows from bounds[i] to bounds[i + 1]. Gives their numbers (E, L), padded
    with 0, and a mask (E, L, 1) of the real ones."""
    ends = np.array(bounds)
    rows = ends[:-1, None] + np.arange(np.diff(ends).max())
    real = rows < ends[1:, None]
    return to_device([rows * real, real[..., None].astype(np.float32)], device)


def _kind(layer: nn.Module) -> str | None:
    return next((name for kind, name in KINDS.items() if isinstance(layer, kind)), None)


def _whole(part: Tensor) -> Tensor:
    return part if part._base is None else part._base


def _recorded_loss(model: Paradigm, batch: Batch, bf16: bool) -> tuple[Tensor, list[Use]]:
    uses: list[Use] = []

    def record(layer: nn.Module, given: tuple[Tensor, ...], output: Tensor) -> None:
        kind, x = _kind(layer), given[0].detach()
        x = x.flatten() if kind == "lookup" else x.flatten(0, -2).float()
        if isinstance(layer, nn.LayerNorm):
            x = F.layer_norm(x, x.shape[1:], eps=layer.eps)
        weight, bias = layer.get_parameter("weight"), getattr(layer, "bias", None)
        uses.append(Use(str(kind), weight, bias, x, output))

    def head(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        logits = F.linear(states, weight, bias)
        if weight.requires_grad:
            whole_bias = None if bias is None else _whole(bias)
            uses.append(Use("linear", _whole(weight), whole_bias, states.detach().float(), logits))
        return logits

    with ExitStack() as hooks, unfused(head), precision(model, bf16):
        for layer in model.modules():
            if _kind(layer) and layer.get_parameter("weight").requires_grad:
                hooks.enter_context(layer.register_forward_hook(record))
        return model.loss(batch), uses


def _of_batch(
    model: Paradigm, examples: Sequence[Example], into: dict[Tensor, Tensor], bf16: bool
) -> Iterator[int]:
    """Adds the gradients to `into` block by block, and yields each block's number of examples."""
    # A layer has a row for each token, for each target or for each example. Their number tells
    # which, unless two of the three have the same total. Such a batch is halved.
    layouts = {
        tuple(len(example.tokens) for example in examples),
        tuple(len(example.where) for example in examples),
        (1,) * len(examples),
    }
    bounds = {sum(counts): [0, *accumulate(counts)] for counts in layouts}
    if len(bounds) < len(layouts):
        yield from _of_batch(model, examples[: len(examples) // 2], into, bf16)
        yield from _of_batch(model, examples[len(examples) // 2 :], into, bf16)
        return
    loss, uses = _recorded_loss(model, pack(examples, model.device), bf16)
    outputs = torch.autograd.grad(loss, [use.output for use in uses], allow_unused=True)
    pairs = zip(uses, outputs, strict=True)
    used = [(use, d.flatten(0, -2).float()) for use, d in pairs if d is not None]
    size = len(next(iter(into.values())))
    for first in range(0, len(examples), size):
        padded = {
            total: _padded_rows(ends[first : first + size + 1], model.device)
            for total, ends in bounds.items()
        }
        for use, d in used:
            rows, real = padded[len(d)]
            use.add_gradients(use.x[rows], d[rows].mul_(real), into)
        yield min(size, len(examples) - first)


def _one_at_a_time(
    model: Paradigm, examples: Sequence[Example], into: dict[Tensor, Tensor], bf16: bool
) -> Iterator[int]:
    for example in examples:
        with precision(model, bf16):
            loss = model.loss(pack([example], model.device))
        found = torch.autograd.grad(loss, list(into), materialize_grads=True)
        torch._foreach_add_([block[0] for block in into.values()], found)
        yield 1


def pieces(flat: Tensor, parameters: Sequence[Tensor]) -> dict[Tensor, Tensor]:
    """Each parameter's view of a tensor whose last dimension holds them all, end to end."""
    parts = flat.split([parameter.numel() for parameter in parameters], dim=-1)
    return {p: part.unflatten(-1, p.shape) for p, part in zip(parameters, parts, strict=True)}


def gradients(model: Paradigm, examples: Sequence[Example], bf16: bool) -> Iterator[Tensor]:
    """The gradient of each example's loss, in blocks of (E, parameters that are trained). Each
    block overwrites the one before it."""
    if not examples:
        return
    size = model.trained_count
    block = torch.zeros(min(len(examples), max(1, BLOCK // size)), size, device=model.device)
    into = pieces(block, model.trained_parameters)
    # On the general path, a layer may be of any kind, and its rows are not packed.
    general = any(isinstance(part, General) for part in model.children())
    # The logits of all targets are held at once, so a pass is shorter where most tokens are one.
    tokens_per_target = min(len(each.tokens) // max(1, len(each.where)) for each in examples)
    for run in split(examples, min(model.batch_tokens, MOST_TOKENS * tokens_per_target)):
        for filled in (_one_at_a_time if general else _of_batch)(model, run, into, bf16):
            yield block[:filled]
            block[:filled].zero_()
