"""The logits and probabilities that an API exposes, in forms that do not saturate.

In float64 a probability rounds to 1 once its logit leads by more than 37, and scikit-learn's trees
see only float32. The resulting ties would look like privacy, so probabilities are handled as
log-odds throughout.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit, logsumexp

from genvsdisc.data.rows import Floats


def exposed(logits: Floats, n_tokens: NDArray[np.int64] | None, likelihood: str) -> Floats:
    """Summed log-likelihoods become means per token, unless the sum is asked for."""
    return logits if n_tokens is None or likelihood == "sum" else logits / n_tokens[:, None]


def log_odds(logits: Floats) -> Floats:
    """(N, K): log p/(1-p) for p = softmax(logits), as z[k] - logsumexp(z without k)."""
    z = logits - logits.max(1, keepdims=True)
    top = np.arange(z.shape[1]) == z.argmax(1)[:, None]
    rest = logsumexp(np.where(top, -np.inf, z), axis=1, keepdims=True)
    # For any other class, the sum without it still has the top class's exp(0) = 1, so the
    # subtraction loses no precision that matters.
    others = np.log1p(np.maximum(np.exp(rest) - np.where(top, 0, np.exp(z)), 0))
    odds: Floats = np.where(top, -rest, z - others)
    return odds


def log_surprise(odds: Floats) -> Floats:
    """log(-log p), from the log-odds of p.

    -log p = log(1 + exp(-odds)), which rounds to exp(-odds) when the log-odds are above 36.
    """
    return np.where(odds > 36, -odds, np.log(-log_expit(np.minimum(odds, 36))))


def log_entropy(odds: Floats) -> Floats:
    """(N,): log H, with H = sum of p (-log p)."""
    result: Floats = logsumexp(log_expit(odds) + log_surprise(odds), axis=1)
    return result
