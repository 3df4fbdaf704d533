"""Weighting by group: every row is drawn as often as any other, but each group's rows together
weigh the same. On average that gives the gradient of `balanced`."""

from functools import cached_property

import numpy as np
from torch import Tensor

from genvsdisc.data.rows import Floats, by_group, equal_weights
from genvsdisc.training import method


class Method(method.Method):
    @cached_property
    def weights(self) -> dict[int, float]:
        found = equal_weights(by_group(self.members), len(self.members))
        return {row.id: weight for row, weight in zip(self.members, found, strict=True)}

    def _weights_at(self, step: int) -> Floats:
        return np.array([self.weights[row.id] for row in self.batch(step)])

    def gradient(self, step: int) -> Tensor:
        rows, noise = self.batch(step), self.stream(method.NOISE, step)
        return method.backward(self.model, rows, noise, self.bf16, self._weights_at(step))

    def clip_norm(self, step: int) -> float:
        """It grows as the gradient does. A fixed one would undo the weight of a rare row."""
        return self.recipe.clip_norm * float(np.sqrt(np.mean(self._weights_at(step) ** 2)))
