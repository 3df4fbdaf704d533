"""DP-SGD (Abadi et al. 2016). Each member joins a batch by its own coin flip, and the gradient is

    (sum of the examples' gradients, each cut to a norm of `clip`  +  N(0, (sigma clip)²)) / B,

where B is the expected size of a batch. Opacus's accountant finds the sigma at which all the steps
together spend the target epsilon.

Every draw of a step comes from one key, through SHAKE-256. In a secret run, that key is new from
the operating system and is never written down. A run that resumes then takes its lost steps afresh.
It spends nothing twice, because those steps left no trace: see `Method.private`.
"""

import hashlib
import secrets
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from opacus.accountants import RDPAccountant
from opacus.accountants.utils import get_noise_multiplier
from torch import Tensor

from genvsdisc.data.rows import Floats, Row
from genvsdisc.errors import UserError
from genvsdisc.store.specs.defences import Dp
from genvsdisc.training import method, per_example
from genvsdisc.training.canaries import Canaries

USUAL_DELTA = 1e-5
ORDERS = [*RDPAccountant.DEFAULT_ALPHAS, 80, 128, 256, 512]  # a small epsilon needs high ones
CHUNK = 2**22  # noise is drawn this many values at a time


def usual_delta(rows: int) -> float:
    return min(USUAL_DELTA, 0.1 / rows)


def epsilon_spent(sigma: float, rate: float, steps: int, delta: float) -> float:
    accountant = RDPAccountant()
    accountant.history = [(sigma, rate, steps)]
    with warnings.catch_warnings(action="ignore"):  # that another order might give a tighter bound
        return float(accountant.get_epsilon(delta, alphas=ORDERS))


def uniforms(key: bytes, count: int) -> Floats:
    """In (0, 1). Unlike an ordinary generator's, some of them give no clue to the others."""
    words = np.frombuffer(hashlib.shake_256(key).digest(8 * count), "<u8")
    values: Floats = ((words >> 12) + 0.5) / 2**52
    return values


def add_noise(total: Tensor, deviation: float, key: bytes) -> None:
    for index, part in enumerate(total.split(CHUNK)):
        draws = torch.from_numpy(uniforms(key + b"noise %d" % index, len(part)))
        part.add_(torch.special.ndtri(draws.to(part.device)), alpha=deviation)


def clipped_sum(blocks: Iterable[Tensor], clip: float, total: Tensor) -> Tensor:
    """Each row of a block is one example's gradient."""
    for block in blocks:
        norms = torch.stack([gradient.dot(gradient) for gradient in block]).sqrt()
        total.addmv_(block.T, clip / norms.clamp(min=clip))
    return total


class Method(method.Method):
    private = True

    @property
    def dp(self) -> Dp:
        assert self.recipe.dp is not None
        return self.recipe.dp

    @property
    def rate(self) -> float:
        return min(1.0, self.recipe.batch_size / len(self.members))

    @cached_property
    def delta(self) -> float:
        rows = len(self.members)
        if self.dp.delta and self.dp.delta * rows >= 1:
            raise UserError(
                f"dp.delta is {self.dp.delta:g}, which would allow one of the {rows:,} training "
                f"rows to be published outright. Leave it out, or give {0.1 / rows:.1g} or less."
            )
        return self.dp.delta or usual_delta(rows)

    @cached_property
    def sigma(self) -> float:
        delta = self.delta
        try:
            with warnings.catch_warnings(action="ignore"):
                found: float = get_noise_multiplier(
                    target_epsilon=self.dp.epsilon,
                    target_delta=delta,
                    sample_rate=self.rate,
                    steps=self.recipe.total_steps(len(self.members)),
                    epsilon_tolerance=self.dp.epsilon / 200,
                    alphas=ORDERS,
                )
        except ValueError:
            raise UserError(
                "No noise is enough for this dp.epsilon and delta. Raise one."
            ) from None
        return found

    @cached_property
    def canaries(self) -> Canaries:
        return Canaries(self.state, self.dp.canaries or 0, self.dp.clip, self.seed)

    def key(self, step: int) -> bytes:
        return secrets.token_bytes(32) if self.secret else b"%d %d " % (self.seed, step)

    def sum_of(self, rows: Sequence[Row], key: bytes) -> Tensor:
        """The clipped sum. No row's masking or weight depends on which other rows are present."""
        entropy = int.from_bytes(hashlib.shake_256(key + b"masks").digest(16))
        bits = np.random.Philox(key=entropy)
        examples, rng, start = [], np.random.Generator(bits), bits.state
        for row in rows:
            bits.state = start
            bits.advance(int(row.id) << 64)  # each row has a stretch of the stream to itself
            example = self.model.example(row, rng)
            examples.append(replace(example, weights=example.weights / example.mass))
        examples.sort(key=lambda example: len(example.tokens))  # a block then needs little padding
        device, size = self.model.device, self.model.trained_count

        def work() -> Tensor:
            found = per_example.gradients(self.model, examples, self.bf16)
            return clipped_sum(found, self.dp.clip, torch.zeros(size, device=device))

        # Dropout's generator is in the checkpoint, and its state would tell how much was drawn.
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(entropy % 2**63)
            return self.model.within_memory(work)

    def gradient(self, step: int) -> Tensor:
        key, rows = self.key(step), len(self.members)
        drawn = uniforms(key + b"batch", rows + self.canaries.count) < self.rate
        batch = [self.members[index] for index in np.flatnonzero(drawn[:rows]).tolist()]
        total = clipped_sum(
            self.canaries.gradients(drawn[rows:]), self.dp.clip, self.sum_of(batch, key)
        )
        add_noise(total, self.sigma * self.dp.clip, key)
        self.canaries.observe(total)
        total /= self.rate * rows
        for parameter, piece in per_example.pieces(total, self.state.parameters).items():
            parameter.grad = piece
        return total.new_zeros(())  # the members' loss is not private

    def finish(self, validation: Sequence[Row]) -> dict[str, Any]:
        spent = epsilon_spent(self.sigma, self.rate, self.state.progress.step, self.delta)
        promise = {"epsilon": self.dp.epsilon, "epsilon_spent": spent, "delta": self.delta}
        return promise | {"noise_multiplier": self.sigma} | self.canaries.audit(self.delta)
