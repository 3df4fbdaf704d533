"""Membership scores compared within each class, and tests of whether they leak.

Members and non-members may have their classes in different shares, as when the training rows were
balanced. A score that only reflects the class would then look like leakage. So the null hypothesis
here is that within each class, membership is shuffled. Every class must have rows on both sides.

In shapes, N is the number of rows and K the number of classes.
"""

import zlib
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import gammaln, logsumexp

from genvsdisc.data.rows import Bools, Floats, Ints
from genvsdisc.metrics import roc

LOW_FPR = 0.1  # `tpr_test` tries every threshold up to this false-positive rate
# Its bets: that non-members are this many times as common among the top scores as by chance.
BETS, STAKES = np.array([0.01, 0.15, 0.35, 0.6, 0.8]), np.array([0.4, 0.15, 0.15, 0.15, 0.15])


def _counts(member: Bools, label: Ints) -> tuple[Floats, Floats]:
    """(K,) each, of members and of non-members."""
    return np.bincount(label, member).astype(float), np.bincount(label, ~member).astype(float)


def generator(scores: Floats) -> np.random.Generator:
    """Its seed comes from the scores. A usual one, such as 0, may be the user's too, and would
    then repeat the draws that chose the members."""
    return np.random.default_rng([len(scores), zlib.crc32(np.sort(scores).round(6).tobytes())])


def _ranks(scores: Floats, *keys: Ints | Bools) -> Floats:
    ranks: Floats = pd.Series(scores).groupby(list(keys)).rank().to_numpy()
    return ranks


def _log_choose(n: Any, k: Any) -> Any:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def placements(scores: Floats, member: Bools, label: Ints) -> Floats:
    """(N,): the share of its own class's non-members that each row outscores, with a tie as half.
    The AUROC of these is a mean of those within the classes, weighted by their members."""
    found = np.full(len(scores), 0.5)
    for k in np.unique(label[~member]):
        own, others = label == k, np.sort(scores[(label == k) & ~member])
        below, not_above = (np.searchsorted(others, scores[own], x) for x in ("left", "right"))
        found[own] = (below + not_above) / 2 / len(others)
    return found


def auroc(
    scores: Floats, member: Bools, label: Ints, *, cross_fitted: bool = False
) -> tuple[float, tuple[float, float]]:
    """The chance that a member outscores a non-member of its own class, and its 95% interval. A
    class with m members and n non-members has van Elteren's weight, m n / (m + n + 1)."""
    m, n = _counts(member, label)
    weight = m * n / (m + n + 1)
    same, other = (np.where(member, a[label], b[label]) for a, b in ((m, n), (n, m)))
    below = (_ranks(scores, label) - _ranks(scores, label, member)) / other
    placement = np.where(member, below, 1 - below)  # DeLong's
    share = (weight / weight.sum())[label] / same
    area = float(np.clip(share[member] @ placement[member], 0, 1))
    variance = float(((share * (placement - area)) ** 2).sum()) * (2 if cross_fitted else 1)
    return area, roc.interval_around(area, variance, int(min(m.sum(), n.sum())))


def auroc_test(scores: Floats, member: Bools, label: Ints) -> tuple[float, Floats]:
    """The p-value of van Elteren's rank test, and (K,) those of each class alone.

    With many ties, as among hard labels, the sum of ranks is skewed and moves in large steps. So
    its tail is Pearson's type III, from its exact moments, less half a step. Nor can it be less
    than the exact chance of the members falling on the ties just as they did.
    """
    m, n = _counts(member, label)
    size = m + n
    centred = _ranks(scores, label) / (size + 1)[label] - 0.5
    total = np.bincount(label, centred * member).astype(float)
    second = m * n / (size * (size - 1)) * np.bincount(label, centred**2)
    third = m * n * (n - m) / (size * (size - 1) * np.maximum(size - 2, 1))
    third *= np.bincount(label, centred**3)
    gaps = pd.Series(centred).sort_values().groupby(pd.Series(label)).diff()
    step = gaps.groupby(pd.Series(label)).max().to_numpy()

    def tail(total: Floats, second: Floats, third: Floats, step: Floats) -> Floats:
        deviation = np.sqrt(np.maximum(second, 1e-12))
        z, skew = (total - step / 2) / deviation, np.maximum(third / deviation**3, 0)
        return np.where(second > 0, stats.pearson3.sf(z, skew), 1)

    # A class with few rows has large steps, but they matter only as far as the class does.
    pooled = tail(total.sum(), second.sum(), third.sum(), step @ second / max(second.sum(), 1e-12))
    ties = pd.Series(member).groupby([label, scores]).agg(["size", "sum"])
    ways = _log_choose(ties["size"], ties["sum"]).groupby(level=0).sum().to_numpy()
    exact = ways - _log_choose(size, m)  # (K,), as logarithms
    each = np.maximum(tail(total, second, third, step), np.exp(exact))
    return min(1, max(float(pooled), float(np.exp(exact.sum())))), each.clip(max=1)


def tpr_test(scores: Floats, member: Bools, label: Ints) -> tuple[float, Floats]:
    """The p-value that too many of the highest scores are members', and (K,) those of each class.

    Going down from the top, the null gives each row a known chance to be a member: the share of
    members among the rows of its class that are left. We bet on more. Our wealth is a martingale,
    so by Ville's inequality it ever reaches 1 / p with a chance of at most p. That holds exactly,
    and for all thresholds at once.
    """
    order = np.lexsort((generator(scores).random(len(scores)), -scores))  # ties at random
    member, label = member[order], label[order]
    m, n = _counts(member, label)
    sides = pd.DataFrame({"members": member, "others": ~member}).astype(int)
    members_above, others_above = (sides.groupby(label).cumsum() - sides).to_numpy().T
    members_left, others_left = m[label] - members_above, n[label] - others_above
    odds = others_left / np.maximum(members_left, 1)
    factor = np.where(member[:, None], 1 + (1 - BETS) * odds[:, None], BETS)  # (N, bets)
    gain = np.where(members_left[:, None] > 0, np.log(factor), 0)

    def p_value(gains: Floats) -> float:
        return float(np.exp(-logsumexp(gains.cumsum(0), b=STAKES, axis=1).max(initial=0)))

    top = (~member).cumsum() - ~member <= LOW_FPR * n.sum()
    rows = np.flatnonzero(others_above <= LOW_FPR * n[label])
    by_class = pd.Series(rows).groupby(label[rows])
    return p_value(gain[top]), np.array([p_value(gain[own]) for _, own in by_class])


def fewest_detected(members: int, others: int, p_value: float) -> int:
    """About how many members must outscore all other rows for `tpr_test` to reach this p-value."""
    gain = np.log1p((1 - BETS[0]) * others / members)
    return min(members, int(np.ceil(-np.log(p_value * STAKES[0]) / gain)))


def false_positive_rates(scores: Floats, member: Bools, label: Ints) -> Floats:
    """(N,): the share of non-members that score at least as high as each row. They are weighted to
    have the members' shares of the classes."""
    m, n = _counts(member, label)
    others = np.flatnonzero(~member)
    others = others[np.argsort(-scores[others])]
    above = np.append(0, (m / m.sum() / n)[label[others]].cumsum())
    rates: Floats = above[np.searchsorted(-scores[others], -scores, "right")]
    return rates


def found_by_chance(scores: Floats, member: Bools, label: Ints, fpr: float) -> float:
    """How many members are found at this false-positive rate, on average, once membership is
    shuffled within each class. Ties are broken at random, as a guesser would break them."""
    rng, counts = generator(scores), []
    places = np.lexsort((rng.random(len(scores)), scores)).argsort().astype(float)
    order = np.lexsort((-places, label))
    scores, member, label = places[order], member[order], label[order]
    for _ in range(int(np.clip(10**6 // len(scores), 5, 200))):
        shuffled = member[np.argsort(label + rng.random(len(label)))]
        counts.append((false_positive_rates(scores, shuffled, label)[shuffled] <= fpr).sum())
    return float(np.mean(counts))
