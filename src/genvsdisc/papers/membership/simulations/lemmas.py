"""Lemmas 3.1 to 3.3 of the membership paper, on finite distributions and samples.

P is the law of members and Q that of non-members. An attack's best advantage is their total
variation distance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, rel_entr

from genvsdisc.metrics.roc import Floats


def total_variation(p: Floats, q: Floats) -> float:
    return float(np.abs(p - q).sum() / 2)


@dataclass(frozen=True)
class Decomposition:
    """lower <= advantage <= upper <= pinsker."""

    lower: float
    advantage: float
    upper: float
    pinsker: float


def lemma_3_1(p: Floats, q: Floats) -> Decomposition:
    """The advantage against its marginal and conditional parts. p, q: (X, Y) joint tables."""
    p_x, q_x = p.sum(1), q.sum(1)
    # Where a marginal is 0 any conditional will do; the uniform one is taken.
    p_y, q_y = (
        np.divide(joint, x[:, None], out=np.full(p.shape, 1 / p.shape[1]), where=x[:, None] > 0)
        for joint, x in ((p, p_x), (q, q_x))
    )
    marginal = total_variation(p_x, q_x)
    conditional = total_variation(p_x[:, None] * p_y, p_x[:, None] * q_y)
    divergences = rel_entr(p_x, q_x).sum(), rel_entr(p_x[:, None] * p_y, p_x[:, None] * q_y).sum()
    pinsker = sum(np.sqrt(max(kl, 0) / 2) for kl in divergences)
    return Decomposition(
        abs(marginal - conditional), total_variation(p, q), marginal + conditional, float(pinsker)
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
    """Of the marginal score A = log p(x), at the cutoff c."""

    cutoff: float
    members: float  # P(A < c)
    nonmembers: float  # Q(A > c)

    @property
    def total(self) -> float:
        return self.members + self.nonmembers


def least_overlap(members: Floats, nonmembers: Floats) -> Overlap:
    """Both inequalities are strict, so the least is reached at one of the scores."""
    cutoffs = np.concatenate([members, nonmembers])
    below = np.searchsorted(np.sort(members), cutoffs, "left") / len(members)
    above = 1 - np.searchsorted(np.sort(nonmembers), cutoffs, "right") / len(nonmembers)
    best = np.argmin(below + above)
    return Overlap(float(cutoffs[best]), float(below[best]), float(above[best]))


def lemma_3_3(marginal: Floats, conditional: Floats, cutoff: float, thresholds: Floats) -> Floats:
    """How much more often A + B >= t + c than B >= t, for each t, among these rows.

    Among members that is at least -P(A < c), and among non-members at most Q(A > c).
    """
    margin = conditional - thresholds[:, None]
    gap: Floats = (margin + (marginal - cutoff) >= 0).mean(1) - (margin >= 0).mean(1)
    return gap
