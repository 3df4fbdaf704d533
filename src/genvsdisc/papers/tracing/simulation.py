"""The tracing attack on a released mean.

mu ~ N(0, I_d), and x_1 ... x_n ~ N(mu, I_d). A mechanism releases a = mean(x) + e. To test a
point y, the attacker computes T = <a - mu, y - mu>. IN: y is one of the x. OUT: y is fresh.

| mechanism  | e                                                               |
|------------|-----------------------------------------------------------------|
| `exact`    | 0                                                               |
| `gaussian` | N(0, alpha^2 I)                                                 |
| `shrink`   | -alpha sqrt(d) mean(x) / |mean(x)|                              |

Of all errors of its size, that of `shrink` is the worst for the attacker.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr

from genvsdisc.data.rows import Floats
from genvsdisc.metrics.roc import auroc
from genvsdisc.papers.tracing.specs import TracingSpec
from genvsdisc.store.folders import Task

MECHANISMS = ("exact", "gaussian", "shrink")
CHUNK = 2**20  # trials are drawn in chunks of about this many coordinates, to limit memory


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
    The notes give 1 / (n + 1) as the standard deviation, but that is the variance."""
    return n / (n + 1) * mean, 1 / math.sqrt(n + 1)


def lower_bound(d: int, n: int, alpha: float) -> float:
    """The lower bound on the mean IN score, for any error with |e| <= alpha sqrt(d)."""
    return d / n * (1 - alpha)


@dataclass(frozen=True)
class Moments:
    """The means and variances of the statistic T. Its mean for an OUT point is always 0."""

    mean_in: float
    variance_in: float  # for `shrink`, to first order in d
    variance_out: float

    @property
    def auroc(self) -> float:
        """The attack's AUROC if T is normal, as it is for large d."""
        return float(ndtr(self.mean_in / math.sqrt(self.variance_in + self.variance_out)))


def closed_form(mechanism: str, d: int, n: int, alpha: float) -> Moments:
    # By the posterior, E<mean - mu, e> = E<mean, e> / (n + 1), and |mean| is a scaled chi variable.
    norm = math.sqrt(2 * (1 + 1 / n)) * math.exp(gammaln((d + 1) / 2) - gammaln(d / 2))
    cross_term = -alpha * math.sqrt(d) * norm / (n + 1) if mechanism == "shrink" else 0.0
    mean_in = d / n + cross_term
    squared_error = 0 if mechanism == "exact" else alpha**2 * d
    variance_out = d / n + 2 * cross_term + squared_error  # E|a - mu|^2
    return Moments(mean_in, variance_out + mean_in**2 / d, variance_out)


def simulate(d: int, n: int, alpha: float, trials: int, seed: int) -> dict[str, Floats]:
    """Each mechanism's IN and OUT scores, as (2, trials). A trial has a new mu and a new sample."""
    rng = np.random.default_rng([seed, d, n, round(1e6 * alpha)])
    chunks: dict[str, list[Floats]] = {mechanism: [] for mechanism in MECHANISMS}
    step = max(1, CHUNK // d)
    for first in range(0, trials, step):
        # `inside` and `outside` are the IN and the OUT point minus mu. One draw, `rest`, stands for
        # the sum of the other n - 1 points.
        mu, inside, outside, rest = rng.standard_normal((4, min(step, trials - first), d))
        mean = mu + (inside + math.sqrt(n - 1) * rest) / n
        for mechanism, scores in chunks.items():
            released = release(mean, mechanism, alpha, rng)
            scores.append(np.stack([statistic(released, mu + y, mu) for y in (inside, outside)]))
    return {mechanism: np.concatenate(scores, axis=1) for mechanism, scores in chunks.items()}


def run(spec: TracingSpec, task: Task) -> None:
    """Simulates the base point, and then varies d, n and alpha from it, one at a time.

    A row whose `sweep` is "none" holds one score at the base point. Any other row holds an AUROC.
    """
    study, frames = spec.study, []
    base = {"d": study.base.d, "n": study.base.n, "alpha": study.base.alpha}
    sweeps = [(name, {name: value}) for name in base for value in getattr(study, name)]
    side = np.repeat(["in", "out"], study.trials)
    for seed in spec.seeds:
        for sweep, change in [("none", {}), *sweeps]:
            point = study.base.model_copy(update=change)
            d, n, alpha = point.d, point.n, point.alpha
            for name, scores in simulate(d, n, alpha, study.trials, seed).items():
                row = {"sweep": sweep, "mechanism": name, **base, **change, "seed": seed}
                if sweep == "none":
                    frames.append(pd.DataFrame(row | {"side": side, "score": scores.ravel()}))
                else:
                    row["auroc"] = auroc(scores.ravel(), side == "in")
                    row["closed_form_auroc"] = closed_form(name, d, n, alpha).auroc
                    frames.append(pd.DataFrame([row]))
    pd.concat(frames, ignore_index=True).to_parquet(task.output / "results.parquet")
