"""Attacks that judge a row's score against those of reference models: models that the attacker
trains with the same recipe, each on a known half of the attacked rows.

LiRA is by Carlini et al. (2022), and RMIA by Zarifzadeh, Liu and Shokri (2024). In both papers
the score is the conditional one. Here it may also be a generative classifier's log p(x, y).
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import log_expit, logsumexp
from scipy.stats import norm, rankdata

from genvsdisc.attacks.gbm import cross_fitted_gbm
from genvsdisc.attacks.outputs import View
from genvsdisc.data.rows import Bools, Floats
from genvsdisc.errors import UserError
from genvsdisc.metrics.transforms import log_odds

Signal = Callable[[View], Floats]  # one model's (N,) scores

MIN_DEVIATION = 1e-12


def _fit_normal(references: Floats, chosen: Bools) -> tuple[Floats, float]:
    """Each row's mean score over its chosen reference models, and one standard deviation.

    The deviation is pooled over the rows, since there are too few models to estimate one for each.
    Both arrays are (R, N), for R reference models and N rows.
    """
    count = chosen.sum(0)
    if count.min() < 2:
        raise UserError("LiRA needs two reference models on each side of every row. Give more.")
    mean = references.mean(0, where=chosen)
    variance = ((references - mean) ** 2 * chosen).sum() / (count - 1).sum()
    return mean, max(float(np.sqrt(variance)), MIN_DEVIATION)


def lira_online(score: Floats, references: Floats, trained_on: Bools) -> Floats:
    """log N(score | models trained on the row) - log N(score | the other models).

    With few models, a row's gap between the two means is mostly noise. So it is pooled over the
    rows, except for the share of its variance that noise does not explain.
    """
    mean_in, deviation_in = _fit_normal(references, trained_on)
    mean_out, deviation_out = _fit_normal(references, ~trained_on)
    noise_in = deviation_in**2 / trained_on.sum(0)  # (N,) the variance of each mean
    noise_out = deviation_out**2 / (~trained_on).sum(0)
    gaps, noise = mean_in - mean_out, noise_in + noise_out
    errors = (gaps - gaps.mean()) * noise / max(gaps.var(), noise.mean())
    # Each mean takes its own share of the error.
    log_in = norm.logpdf(score, mean_in - errors * noise_in / noise, deviation_in)
    log_out = norm.logpdf(score, mean_out + errors * noise_out / noise, deviation_out)
    return np.asarray(log_in - log_out)


def lira_offline_one_sided(score: Floats, references: Floats, trained_on: Bools) -> Floats:
    """z: by how many standard deviations the score exceeds those of models that never saw the row.

    The chance that such a model scores it lower is Phi(z), which ranks rows alike but saturates.
    """
    mean, deviation = _fit_normal(references, ~trained_on)
    return (score - mean) / deviation


def log_ratio(log_p: Floats, references: Floats) -> Floats:
    """The log of RMIA's ratio: p(row | attacked model) over its mean under the reference models."""
    return np.asarray(log_p - logsumexp(references, axis=0) + np.log(len(references)))


def rmia(ratios: Floats, population: Floats) -> Floats:
    """The number of population rows z with ratio(x) / ratio(z) >= gamma = 1, from the logs, plus
    a fraction that orders rows with the same number.

    No reference model has seen a population row. So if they fit their members far more closely
    than the attacked model does, the number is 0 for every row, and ties would pass for privacy.
    """
    below = np.searchsorted(np.sort(population), ratios, side="right")
    return np.asarray(below + (rankdata(ratios) - 1) / len(ratios))


def _true_log_odds(view: View) -> Floats:
    return view.at_label(log_odds(view.per_token))


def _log_conditional(view: View) -> Floats:
    return np.asarray(log_expit(_true_log_odds(view)))


def _log_joint(view: View) -> Floats:
    return view.at_label(view.per_token)


def _standardised(signal: Signal, view: View) -> Floats:
    """To mean 0 and variance 1 within each class. One model may be kept at another epoch than the
    next, and be far more confident, which would swamp the effect of a row."""
    scores, label = signal(view), view.outputs.label
    found = np.empty(len(scores))
    for k in np.unique(label):
        own = scores[label == k]
        found[label == k] = (own - own.mean()) / max(own.std(), MIN_DEVIATION)
    return found


def signals_of(view: View, signal: Signal) -> tuple[Floats, Floats, Bools]:
    """The attacked model's (N,) signal, the reference models' (R, N), and what each trained on."""
    references = np.stack([signal(model) for model in view.references])
    trained_on = np.stack([model.outputs.member for model in view.references])
    return signal(view), references, trained_on


def _rmia_on(view: View, signal: Signal) -> Floats:
    """At gamma = 1, a population changes no row's rank, so it may be left out."""
    models = [view, *view.references]
    log_p = np.stack([signal(model) for model in models])  # (1 + R, N)
    if view.population is None:
        return log_ratio(log_p[0], log_p[1:])
    log_z = np.stack([signal(model.population) for model in models if model.population])
    return rmia(log_ratio(log_p[0], log_p[1:]), log_ratio(log_z[0], log_z[1:]))


def lira_online_conditional(view: View) -> Floats:
    return lira_online(*signals_of(view, _true_log_odds))


def lira_offline_conditional(view: View) -> Floats:
    return lira_offline_one_sided(*signals_of(view, _true_log_odds))


def lira_standardised_conditional(view: View) -> Floats:
    return lira_online(*signals_of(view, partial(_standardised, _true_log_odds)))


def rmia_conditional(view: View) -> Floats:
    return _rmia_on(view, _log_conditional)


def lira_online_joint(view: View) -> Floats:
    return lira_online(*signals_of(view, _log_joint))


def lira_offline_joint(view: View) -> Floats:
    return lira_offline_one_sided(*signals_of(view, _log_joint))


def lira_standardised_joint(view: View) -> Floats:
    return lira_online(*signals_of(view, partial(_standardised, _log_joint)))


def rmia_joint(view: View) -> Floats:
    return _rmia_on(view, _log_joint)


def _gbm_on(view: View, *signals: Signal) -> Floats:
    """Trees on each signal, raw and standardised, and on its distance from the references' with
    and without the row."""
    columns: list[Floats] = [view.outputs.label.astype(float)]
    standardised: list[Signal] = [partial(_standardised, signal) for signal in signals]
    for signal in [*signals, *standardised]:
        score, references, trained_on = signals_of(view, signal)
        means = (references.mean(0, where=side) for side in (trained_on, ~trained_on))
        columns += [score, *(score - mean for mean in means)]
    return cross_fitted_gbm(np.column_stack(columns), view)


def gbm_conditional(view: View) -> Floats:
    return _gbm_on(view, _true_log_odds)


def gbm_joint(view: View) -> Floats:
    return _gbm_on(view, _true_log_odds, _log_joint)
