"""An audit of DP-SGD within one run, by the white-box attack of Steinke, Nasr and Jagielski (2023).

A canary is an extra example whose gradient is a spike on one of the model's weights. A coin flip
decides whether it is in the data. If so, it is sampled, clipped and noised with the real examples.
The attacker sees every noisy gradient, and guesses the flips from each weight's sum.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from genvsdisc.data.rows import Bools
from genvsdisc.errors import UserError
from genvsdisc.metrics.epsilon import audit
from genvsdisc.training.method import CANARIES
from genvsdisc.training.state import State

HEIGHT = 100  # of a spike, in clips, so that it stands out if clipping fails


class Canaries:
    def __init__(self, state: State, count: int, clip: float, seed: int) -> None:
        self.count, self.clip, self.device = count, clip, state.model.device
        self.size = state.model.trained_count
        if count > self.size:
            raise UserError(
                f"Each canary needs a weight of its own, and {self.size:,} are trained. Lower "
                "dp.canaries."
            )
        rng = np.random.default_rng([seed, CANARIES])
        self.places, self.signs = rng.choice(self.size, count, False), rng.choice([-1, 1], count)
        self.included = rng.random(count) < 0.5
        self.sums = state.memory.setdefault("canaries", torch.zeros(count, dtype=torch.float64))

    def gradients(self, drawn: Bools) -> Iterator[Tensor]:
        """Those of the canaries that are in the data, and were drawn for this batch."""
        for index in np.flatnonzero(drawn & self.included):
            spike = torch.zeros(1, self.size, device=self.device)
            spike[0, self.places[index]] = HEIGHT * self.clip * self.signs[index]
            yield spike

    def observe(self, noisy: Tensor) -> None:
        if self.count:
            self.sums += noisy[self.places].cpu()

    def audit(self, delta: float) -> dict[str, float]:
        if not self.count:
            return {}
        bound, ceiling = audit(self.sums.numpy() * self.signs, self.included, delta)
        return {"epsilon_audited": bound, "epsilon_ceiling": ceiling}
