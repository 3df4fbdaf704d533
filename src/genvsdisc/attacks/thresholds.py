"""Attacks that put a threshold on one statistic of the predicted probabilities.

Each returns its statistic, or a function of it that keeps the order and does not saturate.
"""

import numpy as np
from scipy.special import log_expit, logsumexp

from genvsdisc.attacks.outputs import View
from genvsdisc.data.rows import Floats
from genvsdisc.metrics.transforms import log_entropy, log_surprise


def max_prob(view: View) -> Floats:
    scores: Floats = view.log_odds.max(1)
    return scores


def entropy(view: View) -> Floats:
    return -log_entropy(view.log_odds)


def true_label(view: View) -> Floats:
    """The probability of the true label, which is the paper's ground-truth attack.

    It serves for the log-loss attack too, which takes its logarithm and so ranks rows alike.
    """
    return view.at_label(view.log_odds)


def modified_entropy(view: View) -> Floats:
    """Song and Mittal (2021): -(1 - p[y]) log p[y] - sum over other k of p[k] log(1 - p[k])."""
    odds = view.log_odds
    is_true = np.arange(odds.shape[1]) == view.outputs.label[:, None]
    towards_truth = np.where(is_true, odds, -odds)
    scores: Floats = -logsumexp(log_expit(-towards_truth) + log_surprise(towards_truth), axis=1)
    return scores
