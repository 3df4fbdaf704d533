"""Attacks that judge a row's score against those of reference models: models that the attacker
trains with the same recipe, each on a known half of the attacked rows.

LiRA is by Carlini et al. (2022), and RMIA by Zarifzadeh, Liu and Shokri (2024). In both papers
the score is the conditional one. Here it may also be a generative classifier's log p(x, y).
"""

from collections.abc import Callable

import numpy as np
from scipy.special import log_expit, logsumexp
from scipy.stats import norm

from genvsdisc.attacks.outputs import View
from genvsdisc.errors import UserError
from genvsdisc.metrics.roc import Bools, Floats

Signal = Callable[[View], Floats]  # one model's (N,) scores

LEAST_DEVIATION = 1e-12


def _normal(references: Floats, chosen: Bools) -> tuple[Floats, float]:
    """Each row's mean over its chosen models, and one deviation for all rows: a few models are
    too few to give each row its own. Both arrays are (R, N)."""
    count = chosen.sum(0)
    if count.min() < 2:
        raise UserError("LiRA needs two reference models on each side of every row. Give more.")
    mean = (references * chosen).sum(0) / count
    variance = ((references - mean) ** 2 * chosen).sum() / (count - 1).sum()
    return mean, max(float(np.sqrt(variance)), LEAST_DEVIATION)


def lira_online(score: Floats, references: Floats, inside: Bools) -> Floats:
    """log N(score | models trained on the row) - log N(score | the other models)."""
    within, without = (norm.logpdf(score, *_normal(references, s)) for s in (inside, ~inside))
    return np.asarray(within - without)


def lira_offline_one_sided(score: Floats, references: Floats, inside: Bools) -> Floats:
    """z, the deviations above the models that never saw the row. The chance that one of them
    would score it lower is Phi(z), which has the same order but saturates."""
    mean, deviation = _normal(references, ~inside)
    return (score - mean) / deviation


def log_ratio(log_p: Floats, references: Floats) -> Floats:
    """log of p(row | target) over its mean under the reference models."""
    return np.asarray(log_p - logsumexp(references, axis=0) + np.log(len(references)))


def rmia(ratios: Floats, population: Floats) -> Floats:
    """The share of population rows z with ratio(x) / ratio(z) >= gamma = 1. Both come as logs."""
    below = np.searchsorted(np.sort(population), ratios, side="right")
    return np.asarray(below / len(population))


def _true_log_odds(view: View) -> Floats:
    return view.at_label(view.log_odds)


def _log_conditional(view: View) -> Floats:
    return np.asarray(log_expit(_true_log_odds(view)))


def _log_joint(view: View) -> Floats:
    return view.at_label(view.logits)


def _for_lira(view: View, signal: Signal) -> tuple[Floats, Floats, Bools]:
    """The attacked model's (N,) signal, the reference models' (R, N), and what each trained on."""
    references = np.stack([signal(model) for model in view.references])
    inside = np.stack([model.outputs.member for model in view.references])
    return signal(view), references, inside


def _rmia_on(view: View, signal: Signal) -> Floats:
    models = [view, *view.references]
    log_p = np.stack([signal(model) for model in models])  # (1 + R, N)
    log_z = np.stack([signal(model.population) for model in models if model.population])
    return rmia(log_ratio(log_p[0], log_p[1:]), log_ratio(log_z[0], log_z[1:]))


def lira_online_conditional(view: View) -> Floats:
    return lira_online(*_for_lira(view, _true_log_odds))


def lira_offline_conditional(view: View) -> Floats:
    return lira_offline_one_sided(*_for_lira(view, _true_log_odds))


def rmia_conditional(view: View) -> Floats:
    return _rmia_on(view, _log_conditional)


def lira_online_joint(view: View) -> Floats:
    return lira_online(*_for_lira(view, _log_joint))


def lira_offline_joint(view: View) -> Floats:
    return lira_offline_one_sided(*_for_lira(view, _log_joint))


def rmia_joint(view: View) -> Floats:
    return _rmia_on(view, _log_joint)
