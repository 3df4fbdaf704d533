"""Fits a term for each class, to be added to a model's logits. With two classes, that sets the
threshold between them."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from genvsdisc.data.rows import Floats, Ints, equal_weights

BIAS_PENALTY = 0.5  # a standard normal prior on each class's bias, in nats


def _fitted_bias(z: Floats, labels: Ints, weights: Floats) -> Floats:
    """(K,): b / s, for the s and b under which softmax(s z + b) makes the labels likeliest."""
    classes = z.shape[1]
    truth = np.eye(classes)[labels]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        scale, bias = parameters[0], parameters[1:]
        log_p = log_softmax(scale * z + bias, axis=1)
        slopes = weights[:, None] * (np.exp(log_p) - truth)  # (N, K)
        value = -weights @ (log_p * truth).sum(1) + BIAS_PENALTY * bias @ bias
        d_bias = slopes.sum(0) + 2 * BIAS_PENALTY * bias
        return value, np.append((slopes * z).sum(), d_bias)

    # A scale near 0 would make b / s huge, and a large one fits a few rows.
    bounds = [(0.5, 10), *[(None, None)] * classes]
    found = minimize(loss, np.append(1.0, np.zeros(classes)), jac=True, bounds=bounds).x
    return np.asarray(found[1:] / found[0])


def fitted_log_prior(logits: Floats, labels: Ints, weights: Floats) -> Floats:
    """(K,). It starts from the prior under which all classes score alike on the rows of others,
    which is all that is known of a class with no row. The rows' weights have a mean of 1."""
    centred = logits - logits.mean(1, keepdims=True)
    present, own = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return np.asarray(log_softmax(np.zeros(logits.shape[1])))
    of_others = labels[:, None] != np.arange(logits.shape[1])  # (N, K)
    prior = -centred.mean(0, where=of_others)
    spread = max(float(centred.std(0).mean()), 1e-6)
    prior[present] += spread * _fitted_bias((centred + prior)[:, present] / spread, own, weights)
    return np.asarray(log_softmax(prior))


def balancing(labels: Ints) -> Floats:
    """(N,): weights under which each class counts alike."""
    return equal_weights([np.flatnonzero(labels == k) for k in np.unique(labels)], len(labels))
