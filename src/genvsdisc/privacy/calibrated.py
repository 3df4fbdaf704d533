"""Attacks that judge a row's score against those of reference models.

LiRA is by Carlini et al. (2022), and RMIA by Zarifzadeh, Liu and Shokri (2024). In both papers
the score is the conditional one. Here it may also be a generative classifier's log p(x, y).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, logsumexp
from scipy.stats import norm

from genvsdisc.errors import UserError
from genvsdisc.privacy.attacks import Outputs
from genvsdisc.privacy.channels import of_label
from genvsdisc.privacy.exposure import exposed, log_odds
from genvsdisc.privacy.roc import Bools, Floats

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


@dataclass(frozen=True)
class Scored:
    """One model's answers. Among the rows, `member` says which that model was trained on."""

    rows: Outputs
    population: Outputs


def _signals(outputs: Outputs, likelihood: str) -> dict[str, tuple[Floats, Floats]]:
    """By channel: the score that LiRA takes to be normal, and RMIA's log-likelihood."""
    logits = exposed(outputs.logits, outputs.n_tokens, likelihood)
    odds, joint = of_label(log_odds(logits), outputs.label), of_label(logits, outputs.label)
    signals = {"conditional": (odds, log_expit(odds))}
    return signals if outputs.n_tokens is None else signals | {"joint": (joint, joint)}


def calibrated_scores(
    target: Scored, references: Sequence[Scored], asked: int, likelihood: str
) -> dict[str, Floats]:
    """All models have scored the same rows, in one order."""
    if len(references) != asked:
        raise UserError(
            f"{asked} reference models were asked for, and {len(references)} are present. "
            "Train the rest, or lower beyond.references."
        )
    inside = np.stack([model.rows.member for model in references])
    rows = [_signals(model.rows, likelihood) for model in (target, *references)]
    population = [_signals(model.population, likelihood) for model in (target, *references)]
    scores: dict[str, Floats] = {}
    for channel in rows[0]:
        normal, log_p = np.stack([own[channel] for own in rows], axis=1)  # each (1 + R, N)
        log_z = np.stack([own[channel][1] for own in population])
        scores |= {
            f"lira_online_{channel}": lira_online(normal[0], normal[1:], inside),
            f"lira_offline_{channel}": lira_offline_one_sided(normal[0], normal[1:], inside),
            f"rmia_{channel}": rmia(log_ratio(log_p[0], log_p[1:]), log_ratio(log_z[0], log_z[1:])),
        }
    return scores
