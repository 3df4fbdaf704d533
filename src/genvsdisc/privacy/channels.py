"""Attacks with no reference model that the paper lacks: log p(x, y) = log p(x) + log p(y | x)."""

import numpy as np
from scipy.special import log_expit, logsumexp

from genvsdisc.privacy.attacks import Outputs
from genvsdisc.privacy.crossfit import Ints
from genvsdisc.privacy.exposure import exposed, log_odds, log_surprise
from genvsdisc.privacy.roc import Floats


def of_label(values: Floats, label: Ints) -> Floats:
    return values[np.arange(len(label)), label]


def log_modified_entropy(odds: Floats, label: Ints) -> Floats:
    """Song and Mittal (2021): -(1 - p[y]) log p[y] - sum over other k of p[k] log(1 - p[k])."""
    right = np.where(np.arange(odds.shape[1]) == label[:, None], odds, -odds)
    result: Floats = logsumexp(log_expit(-right) + log_surprise(right), axis=1)
    return result


def channel_scores(outputs: Outputs, likelihood: str) -> dict[str, Floats]:
    """A name without `_sum` is that of the mean per token."""
    logits, label, count = outputs.logits, outputs.label, outputs.n_tokens
    odds = log_odds(exposed(logits, count, likelihood))
    scores = {
        "modified_entropy": -log_modified_entropy(odds, label),
        "conditional": of_label(log_odds(exposed(logits, count, "mean")), label),
    }
    if count is not None:
        sums = {"marginal": logsumexp(logits, axis=1), "joint": of_label(logits, label)}
        scores |= {name: total / count for name, total in sums.items()}
        scores["conditional_sum"] = of_label(log_odds(logits), label)
        scores |= {f"{name}_sum": total for name, total in sums.items()}
    return scores
