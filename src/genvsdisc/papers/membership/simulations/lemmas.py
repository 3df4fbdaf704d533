"""Lemmas 3.1 to 3.3 of the membership paper, on finite distributions and samples.

P is the distribution of members, and Q that of non-members. An attack's advantage is its
true-positive rate minus its false-positive rate. The best advantage is the total variation
distance between P and Q.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import log_softmax, rel_entr

from genvsdisc.data.rows import Floats
from genvsdisc.papers.membership.specs import LemmaSpec
from genvsdisc.store.folders import Task

ROUNDING = 1e-9


def total_variation(p: Floats, q: Floats) -> float:
    return float(np.abs(p - q).sum() / 2)


@dataclass(frozen=True)
class Decomposition:
    """The best advantage and the bounds of Lemma 3.1: lower <= advantage <= upper <= pinsker."""

    lower: float
    advantage: float
    upper: float
    pinsker: float


def _conditional(joint: Floats) -> Floats:
    """p(y | x), from an (X, Y) joint table. Where p(x) is 0 any will do, so it is uniform there."""
    marginal = joint.sum(1, keepdims=True)
    uniform = np.full(joint.shape, 1 / joint.shape[1])
    conditional: Floats = np.divide(joint, marginal, out=uniform, where=marginal > 0)
    return conditional


def lemma_3_1(p: Floats, q: Floats) -> Decomposition:
    """Bounds the advantage by a marginal and a conditional term. p, q: (X, Y) joint tables."""
    p_x, q_x = p.sum(1), q.sum(1)
    # Both conditionals are weighted by P's marginal.
    p_weighted, q_weighted = p_x[:, None] * _conditional(p), p_x[:, None] * _conditional(q)
    marginal = total_variation(p_x, q_x)
    conditional = total_variation(p_weighted, q_weighted)
    divergences = rel_entr(p_x, q_x).sum(), rel_entr(p_weighted, q_weighted).sum()
    return Decomposition(
        lower=abs(marginal - conditional),
        advantage=total_variation(p, q),
        upper=marginal + conditional,
        pinsker=float(sum(np.sqrt(max(kl, 0) / 2) for kl in divergences)),
    )


def lemma_3_2(p: Floats, q: Floats, log_joint: Floats) -> tuple[float, float]:
    """The best advantage from the joint scores, and from their softmax, which is never more.

    p, q: (X,) over inputs. log_joint: (X, Y), the model's log p(x, y).
    """

    def advantage(signal: Floats) -> float:
        _, value = np.unique(signal.round(9), axis=0, return_inverse=True)
        return total_variation(*(np.bincount(value, law).astype(np.float64) for law in (p, q)))

    return advantage(log_joint), advantage(log_softmax(log_joint, axis=1))


@dataclass(frozen=True)
class Overlap:
    """The shares of rows whose marginal score A = log p(x) is on the wrong side of a cutoff c."""

    cutoff: float
    members: float  # P(A < c)
    nonmembers: float  # Q(A > c)

    @property
    def total(self) -> float:
        return self.members + self.nonmembers


def least_overlap(members: Floats, nonmembers: Floats) -> Overlap:
    """The overlap at the cutoff that makes it least. Both of its inequalities are strict, so the
    scores themselves are the only cutoffs that need trying."""
    cutoffs = np.concatenate([members, nonmembers])
    below = np.searchsorted(np.sort(members), cutoffs, "left") / len(members)
    above = 1 - np.searchsorted(np.sort(nonmembers), cutoffs, "right") / len(nonmembers)
    best = np.argmin(below + above)
    return Overlap(float(cutoffs[best]), float(below[best]), float(above[best]))


def lemma_3_3(marginal: Floats, conditional: Floats, cutoff: float, thresholds: Floats) -> Floats:
    """How much more often A + B >= t + c than B >= t, for each t, among these rows.

    A is the marginal score log p(x), B the conditional score log p(y | x), and c the cutoff.
    Among members the gap is at least -P(A < c), and among non-members at most Q(A > c).
    """
    margin = conditional - thresholds[:, None]
    gap: Floats = (margin + (marginal - cutoff) >= 0).mean(1) - (margin >= 0).mean(1)
    return gap


def _slacks(rng: np.random.Generator) -> dict[str, float]:
    """By how much each lemma holds on one random pair of distributions, and one random model."""
    inputs, classes = rng.integers(2, 7), rng.integers(2, 5)
    p, q = rng.dirichlet(np.full(inputs * classes, rng.uniform(0.2, 3)), 2).reshape(2, inputs, -1)
    bounds = lemma_3_1(p, q)
    chain = np.diff([bounds.lower, bounds.advantage, bounds.upper, bounds.pinsker])
    # Whole numbers, so that some inputs share a posterior and the softmax has something to lose.
    scores = rng.integers(-2, 1, size=p.shape).astype(float)
    joint, conditional = lemma_3_2(p.sum(1), q.sum(1), scores)
    return {"3.1": float(chain.min()), "3.2": joint - conditional}


def run(spec: LemmaSpec, task: Task) -> None:
    rows = []
    for seed in spec.seeds:
        rng = np.random.default_rng(seed)
        for lemma, slack in pd.DataFrame([_slacks(rng) for _ in range(spec.trials)]).items():
            row = {"lemma": lemma, "seed": seed, "trials": spec.trials, "mean_slack": slack.mean()}
            rows.append(row | {"counterexamples": int((slack < -ROUNDING).sum())})
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")
