"""Attacks on each channel, that is, each part of a generative classifier's score that can leak.

    log p(x, y)  =  log p(x)  +  log p(y | x)
       joint        marginal     conditional

A function ending in `_sum` takes the sum over tokens. The others take the mean per token, whatever
the setting `attack.likelihood` says.
"""

from scipy.special import logsumexp

from genvsdisc.attacks.outputs import View
from genvsdisc.data.rows import Floats
from genvsdisc.metrics.transforms import log_odds


def conditional(view: View) -> Floats:
    return view.at_label(log_odds(view.per_token))


def marginal(view: View) -> Floats:
    return _per_token(marginal_sum(view), view)


def joint(view: View) -> Floats:
    return _per_token(joint_sum(view), view)


def conditional_sum(view: View) -> Floats:
    return view.at_label(log_odds(view.outputs.logits))


def marginal_sum(view: View) -> Floats:
    scores: Floats = logsumexp(view.outputs.logits, axis=1)
    return scores


def joint_sum(view: View) -> Floats:
    return view.at_label(view.outputs.logits)


def _per_token(total: Floats, view: View) -> Floats:
    assert view.outputs.n_tokens is not None
    return total / view.outputs.n_tokens
