"""The heads on a frozen encoder, with differential privacy.

A head sees its rows only through sums over all of them, in which each row's term is clipped, and to
which Gaussian noise is added. A sum whose noise is 1 / m times the clip is m-GDP (Dong, Roth and Su
2022), and several compose exactly, as one Gaussian mechanism with mu² = sum of m². So each sum
spends a share of mu², and Opacus turns mu into epsilon.

No setting is chosen on the user's rows. These were, on three public data sets.
"""

import secrets
from collections.abc import Sequence

import numpy as np
from opacus.accountants.analysis.gdp import delta_eps_mu, eps_from_mu
from scipy.optimize import brentq
from scipy.special import ndtri, softmax

from genvsdisc.classifiers.frozen import centred
from genvsdisc.classifiers.heads import Labels, Weights
from genvsdisc.data.rows import Floats
from genvsdisc.metrics.epsilon import audit
from genvsdisc.training.canaries import HEIGHT
from genvsdisc.training.defences.dp import uniforms, usual_delta

CENTRE_SHARE = 0.1  # embeddings share a large mean, which would use up the clip
STEPS, MOMENTUM, ERROR_CLIP = 40, 0.7, 0.5
NOISE_IN_WEIGHTS = 0.25  # the deviation that all steps' noise adds to a weight. It sets the rate
MOST_RATE = 100  # on the mean gradient. With many rows or little noise, a higher one oscillates
CONSTANT = {"regression": 0.1, "lda": 0.2}  # a feature that gives the bias, or the class's count
CANARIES = 1000
MOST_EPSILON = 400  # beyond this the accountant overflows, and a head has next to no noise

Block = tuple[Floats, Floats]  # (N, D) and (N, K)


def noisy_sums(blocks: Sequence[Block], clip: float, deviation: float) -> list[Floats]:
    """For each block, (D, K): the sum of the outer products of its two matrices' rows, each cut to
    a norm of `clip`. The noise cannot be repeated."""
    sums = []
    for left, right in blocks:
        norms = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
        total = left.T @ (right * (clip / norms.clip(min=clip))[:, None])
        noise = ndtri(uniforms(secrets.token_bytes(32), total.size)).reshape(total.shape)
        sums.append(total + deviation * noise)
    return sums


class Mechanism:
    """Gives the noisy sums, and keeps their account.

    It is audited as in `training.canaries`. Each canary is a row that is far over the clip, on a
    feature of its own, so it costs the head nothing. It goes through the same call as the rows."""

    def __init__(self, epsilon: float, rows: int) -> None:
        self.epsilon, self.delta, self.spent = epsilon, usual_delta(rows), 0.0
        target = min(epsilon, MOST_EPSILON) * (1 - 1e-6)  # so that rounding cannot exceed it
        self.mu = float(brentq(lambda mu: delta_eps_mu(eps=target, mu=mu) - self.delta, 1e-4, 30))
        self.included = uniforms(secrets.token_bytes(32), CANARIES) < 0.5
        self.canaries, self.evidence = np.eye(CANARIES)[self.included], np.zeros(CANARIES)

    def sum(self, left: Floats, right: Floats, clip: float, share: float) -> Floats:
        deviation = clip / (self.mu * np.sqrt(share))
        self.spent += (clip / deviation) ** 2
        spikes = np.full((len(self.canaries), 1), HEIGHT * clip)
        total, seen = noisy_sums([(left, right), (self.canaries, spikes)], clip, deviation)
        self.evidence += seen[:, 0] * clip / deviation**2
        return total

    def promise(self) -> dict[str, float]:
        spent = float(eps_from_mu(mu=np.sqrt(self.spent), delta=self.delta))
        bound, ceiling = audit(self.evidence, self.included, self.delta)
        found = {"epsilon": self.epsilon, "epsilon_spent": spent, "delta": self.delta}
        return found | {"epsilon_audited": bound, "epsilon_ceiling": ceiling}


def _regression(x: Floats, y: Floats, norm: float, mechanism: Mechanism) -> Weights:
    """Gradient descent on all rows at once. A row's gradient is x times its error."""
    rate = min(NOISE_IN_WEIGHTS * mechanism.mu / ERROR_CLIP / STEPS, MOST_RATE / len(x))
    weights = velocity = np.zeros((x.shape[1], y.shape[1]))
    for _ in range(STEPS):
        errors = softmax(x @ weights, axis=1) - y
        gradient = mechanism.sum(x, errors, ERROR_CLIP * norm, (1 - CENTRE_SHARE) / STEPS)
        velocity = MOMENTUM * velocity + (1 - MOMENTUM) * gradient
        weights = weights - rate * velocity
    return {"matrix": weights[:-1], "bias": CONSTANT["regression"] * weights[-1]}


def _lda(x: Floats, y: Floats, norm: float, mechanism: Mechanism) -> Weights:
    """From each class's sum and count. The covariance is taken to be I / D, as for unit vectors
    with no favoured direction: at epsilon = 1, measuring it cost more than it gave."""
    sums = mechanism.sum(x, y, norm, 1 - CENTRE_SHARE)
    counts = (sums[-1] / CONSTANT["lda"]).clip(min=1)
    means = sums[:-1] / counts
    slopes = len(means) * means
    return {"matrix": slopes, "bias": np.log(counts / counts.sum()) - (slopes * means).sum(0) / 2}


def fit(
    head: str, features: Floats, labels: Labels, epsilon: float
) -> tuple[Weights, dict[str, float]]:
    """The weights, and the promise. `features` are unit vectors."""
    mechanism, ones = Mechanism(epsilon, len(features)), np.ones((len(features), 1))
    centre = mechanism.sum(features, ones, 1, CENTRE_SHARE)[:, 0] / len(features)
    x = np.column_stack([centred(features, centre), CONSTANT[head] * ones])
    y, norm = np.eye(labels.classes)[labels.label], float(np.hypot(1, CONSTANT[head]))
    weights = {"regression": _regression, "lda": _lda}[head](x, y, norm, mechanism)
    return weights | {"centre": centre}, mechanism.promise()
