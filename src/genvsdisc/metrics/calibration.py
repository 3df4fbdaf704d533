"""Temperature scaling: one factor on all logits, so that a model is as sure as it is right. It
changes no prediction."""

import secrets

import numpy as np
from scipy.special import logsumexp, softmax

from genvsdisc.data.rows import Bools, Floats, Ints

# Wide enough for sums over a long text and for means per token. No data may choose it.
TEMPERATURES = np.geomspace(1e-4, 1e3, 281)
LEAST_DOUBT = 1e-12
BINS = 10


def _confidences(logits: Floats) -> Floats:
    """(temperatures, N): the probability of each row's prediction."""
    behind = logits - logits.max(1, keepdims=True)
    return np.exp([-logsumexp(behind / t, axis=1) for t in TEMPERATURES])


def temperature(logits: Floats, label: Ints) -> float:
    """The one with the least log-loss on whether each prediction is right. The targets are
    Platt's, which keep a model short of certainty where it happens to make no mistake."""
    right, sure = logits.argmax(1) == label, _confidences(logits).clip(max=1 - LEAST_DOUBT)
    target = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    loss = -(np.log(sure) @ target + np.log1p(-sure) @ (1 - target))
    return float(TEMPERATURES[loss.argmin()])


def private_chances(logits: Floats, label: Ints, epsilon: float) -> Floats:
    """Of each temperature, by the exponential mechanism, so that the model expects as many right
    answers as it has. A row moves that gap by at most 1, so its absence changes no chance by more
    than a factor of exp(epsilon). The mean confidence is then off by about 2 / (epsilon N). With a
    squared error, which is flat near its least, it would be off by 1 / sqrt(epsilon N)."""
    gap = np.abs((_confidences(logits) - (logits.argmax(1) == label)).sum(1))
    chances: Floats = softmax(-epsilon * gap / 2)
    return chances


def private_temperature(logits: Floats, label: Ints, epsilon: float) -> float:
    chances = private_chances(logits, label, epsilon)
    return float(secrets.SystemRandom().choices(list(TEMPERATURES), list(chances))[0])


def calibration_error(confidence: Floats, right: Bools) -> float:
    """The expected calibration error: how far the predictions' probability is from their accuracy,
    on average, in ten bins of equal width."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
