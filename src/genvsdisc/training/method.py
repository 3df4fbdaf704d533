"""How batches are drawn, and how a batch becomes a gradient. A defence may change either."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from genvsdisc.data.rows import Floats, Ints, Row
from genvsdisc.models.kernels.packing import pack_all, split
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.training.state import State

ORDER, NOISE, VALIDATION, CANARIES, WRONG_GROUPS = range(1, 6)  # independent streams of one seed


def precision(model: Paradigm, bf16: bool) -> AbstractContextManager[Any]:
    return torch.autocast(model.device.type, torch.bfloat16) if bf16 else nullcontext()


def backward(
    model: Paradigm,
    rows: Sequence[Row],
    rng: np.random.Generator,
    bf16: bool,
    weights: Floats | None = None,
) -> Tensor:
    """Accumulates the gradient of the batch's mean loss, `batch_tokens` tokens at a time.
    `weights` scale each row's loss."""
    examples = [model.example(row, rng) for row in rows]
    if weights is not None:
        examples = [
            replace(e, weights=e.weights * w) for e, w in zip(examples, weights, strict=True)
        ]
    mass = sum(example.mass for example in examples)

    def work() -> Tensor:
        total = torch.zeros((), device=model.device)
        for batch in pack_all(split(examples, model.batch_tokens), model.device):
            with precision(model, bf16):
                loss = model.loss(batch) / mass
            loss.backward()
            total += loss.detach()
        return total

    return model.within_memory(work)


class Method:
    """Plain training. Each epoch is one shuffle of the members, cut into batches.

    What a subclass must remember across a restart belongs in `state.memory`. With `secret`, a
    private method takes its batches and its noise from a source that nobody can repeat.
    """

    private = False  # if so, no training loss is kept, and validations are not logged

    def __init__(
        self,
        state: State,
        members: Sequence[Row],
        seed: int,
        *,
        bf16: bool = False,
        secret: bool = False,
    ) -> None:
        self.state, self.model, self.recipe = state, state.model, state.model.recipe
        self.members, self.seed, self.bf16, self.secret = members, seed, bf16, secret
        self._orders: dict[int, Ints] = {}

    def stream(self, *names: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *names])

    def batch(self, step: int) -> Sequence[Row]:
        size = self.recipe.batch_size
        epoch, index = divmod(step, math.ceil(len(self.members) / size))
        if epoch not in self._orders:
            self._orders = {epoch: self.stream(ORDER, epoch).permutation(len(self.members))}
        return [self.members[i] for i in self._orders[epoch][index * size :][:size]]

    def gradient(self, step: int) -> Tensor:
        """Leaves this step's gradient in the parameters' `grad`, and returns its loss."""
        return backward(self.model, self.batch(step), self.stream(NOISE, step), self.bf16)

    def clip_norm(self, step: int) -> float:
        return self.recipe.clip_norm

    def finish(self, validation: Sequence[Row]) -> dict[str, Any]:
        """Runs after the last step, and may change `state.kept`. Its result joins model.json."""
        return {}
