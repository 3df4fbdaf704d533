"""The tracing attack on a released mean.

mu ~ N(0, I_d), and x_1 ... x_n ~ N(mu, I_d). A mechanism releases a = mean(x) + e. To test a
point y, the attacker computes T = <a - mu, y - mu>. IN: y is one of the x. OUT: y is fresh.

| mechanism  | e                                                               |
|------------|-----------------------------------------------------------------|
| `exact`    | 0                                                               |
| `gaussian` | N(0, alpha^2 I)                                                 |
| `shrink`   | -alpha sqrt(d) mean(x) / |mean(x)|: the worst of that size for T |
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr

from genvsdisc.metrics.roc import Floats, auroc
from genvsdisc.papers.tracing.specs import TracingSpec
from genvsdisc.store.folders import Task

MECHANISMS = ("exact", "gaussian", "shrink")
CHUNK = 2**20  # numbers drawn at once


def statistic(released: Floats, y: Floats, mu: Floats) -> Floats:
    scores: Floats = ((released - mu) * (y - mu)).sum(-1)
    return scores


def release(mean: Floats, mechanism: str, alpha: float, rng: np.random.Generator) -> Floats:
    if mechanism == "gaussian":
        return mean + alpha * rng.standard_normal(mean.shape)
    if mechanism == "shrink":
        length: Floats = np.linalg.norm(mean, axis=-1, keepdims=True)
        return mean - alpha * math.sqrt(mean.shape[-1]) * mean / length
    return mean


def posterior(mean: Floats, n: int) -> tuple[Floats, float]:
    """The mean and standard deviation of each coordinate of mu, given the sample.
    The notes write 1 / (n + 1) for the deviation, which is the variance."""
    return n / (n + 1) * mean, 1 / math.sqrt(n + 1)


def lower_bound(d: int, n: int, alpha: float) -> float:
    """On the mean IN score, for any error with |e| <= alpha sqrt(d)."""
    return d / n * (1 - alpha)


@dataclass(frozen=True)
class Moments:
    """Of T. The OUT mean is 0."""

    mean_in: float
    variance_in: float  # for `shrink`, to first order in d
    variance_out: float

    @property
    def auroc(self) -> float:
        """With T taken as normal, which it is for large d."""
        return float(ndtr(self.mean_in / math.sqrt(self.variance_in + self.variance_out)))


def closed_form(mechanism: str, d: int, n: int, alpha: float) -> Moments:
    # By the posterior, E<mean - mu, e> = E<mean, e> / (n + 1), and |mean| is a scaled chi variable.
    norm = math.sqrt(2 * (1 + 1 / n)) * math.exp(gammaln((d + 1) / 2) - gammaln(d / 2))
    pull = -alpha * math.sqrt(d) * norm / (n + 1) if mechanism == "shrink" else 0.0
    mean_in = d / n + pull
    variance_out = d / n + 2 * pull + (0 if mechanism == "exact" else alpha**2 * d)  # E|a - mu|^2
    return Moments(mean_in, variance_out + mean_in**2 / d, variance_out)


def simulate(d: int, n: int, alpha: float, trials: int, seed: int) -> dict[str, Floats]:
    """By mechanism, (2, trials): IN and OUT scores, with a new mu and sample for each trial."""
    rng = np.random.default_rng([seed, d, n, round(1e6 * alpha)])
    parts: dict[str, list[Floats]] = {mechanism: [] for mechanism in MECHANISMS}
    for first in range(0, trials, step := max(1, CHUNK // d)):
        mu, inside, outside, rest = rng.standard_normal((4, min(step, trials - first), d))
        mean = mu + (inside + math.sqrt(n - 1) * rest) / n  # the other n - 1 points, summed
        for mechanism, scores in parts.items():
            released = release(mean, mechanism, alpha, rng)
            scores.append(np.stack([statistic(released, mu + y, mu) for y in (inside, outside)]))
    return {mechanism: np.concatenate(scores, axis=1) for mechanism, scores in parts.items()}


def run(spec: TracingSpec, task: Task) -> None:
    """Rows with sweep `none` are single scores at the base point; the others are AUROCs."""
    study, frames = spec.study, []
    base = {"d": study.base.d, "n": study.base.n, "alpha": study.base.alpha}
    sweeps = [(name, {name: value}) for name in base for value in getattr(study, name)]
    side = np.repeat(["in", "out"], study.trials)
    for seed in spec.seeds:
        for sweep, change in [("none", {}), *sweeps]:
            at = study.base.model_copy(update=change)
            for name, scores in simulate(at.d, at.n, at.alpha, study.trials, seed).items():
                row = {"sweep": sweep, "mechanism": name, **base, **change, "seed": seed}
                if sweep == "none":
                    frames.append(pd.DataFrame(row | {"side": side, "score": scores.ravel()}))
                else:
                    row["auroc"] = auroc(scores.ravel(), side == "in")
                    row["closed_form_auroc"] = closed_form(name, at.d, at.n, at.alpha).auroc
                    frames.append(pd.DataFrame([row]))
    pd.concat(frames, ignore_index=True).to_parquet(task.output / "results.parquet")
