"""GroupDRO (Sagawa et al. 2020): batches are balanced, and a group weighs more while it does worse.

    q[g]  <-  q[g] exp(step_size × loss[g]) / Z

Here loss[g] is the conditional loss, -log p(y | x). With a generative loss in its place, the group
whose text is hardest to write would win, and not the one that is worst classified. The weights q
then apply to the paradigm's own loss.
"""

import numpy as np
import torch
from scipy.special import log_softmax, softmax
from torch import Tensor

from genvsdisc.data.rows import Floats, Ints
from genvsdisc.training.defences import balanced
from genvsdisc.training.method import NOISE, backward


def reweigh(log_q: Floats, logits: Floats, labels: Ints, groups: Ints, step_size: float) -> Floats:
    """Updates log q, (G,), in place from one balanced batch. Returns its rows' weights."""
    losses = -log_softmax(logits, axis=1)[np.arange(len(labels)), labels]
    # Dividing by a group's expected count keeps the update unbiased where a batch misses a group.
    log_q += step_size * np.bincount(groups, losses, len(log_q)) * len(log_q) / len(labels)
    weights: Floats = len(log_q) * softmax(log_q)[groups]
    return weights


class Method(balanced.Method):
    def gradient(self, step: int) -> Tensor:
        assert self.recipe.group_dro is not None
        rows, groups = self.draw(step)
        logits = self.model.eval().classify(rows)
        self.model.train()
        start = torch.zeros(len(self.groups), dtype=torch.float64)
        log_q = self.state.memory.setdefault("log_q", start).numpy()
        labels = np.array([row.label for row in rows])
        weights = reweigh(log_q, logits, labels, groups, self.recipe.group_dro.step_size)
        return backward(self.model, rows, self.stream(NOISE, step), self.bf16, weights)
