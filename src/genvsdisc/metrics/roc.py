"""How well a score tells members from non-members: AUROC, true-positive rates and accuracy.

A higher score means a member. An AUROC below 0.5 is reported as it is, and never flipped.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri
from scipy.stats import binom

from genvsdisc.data.rows import Bools, Floats
from genvsdisc.metrics.groups import wilson

CURVE_FPRS = np.geomspace(1e-3, 1, 31)


def _placements(scores: Floats, member: Bools) -> tuple[Floats, Floats]:
    """DeLong's placement values: for each member, the share of non-members that score below it,
    and for each non-member, the share of members that score above it. A tie counts as a half."""
    members, nonmembers = np.sort(scores[member]), np.sort(scores[~member])

    def share_below(values: Floats, others: Floats) -> Floats:
        lower = np.searchsorted(others, values, "left")
        lower_or_equal = np.searchsorted(others, values, "right")
        return (lower + lower_or_equal) / (2 * len(others))

    return share_below(members, nonmembers), 1 - share_below(nonmembers, members)


def auroc(scores: Floats, member: Bools) -> float:
    return float(_placements(scores, member)[0].mean())


def auroc_influence(scores: Floats, member: Bools) -> Floats:
    """(N,): what each row adds to the error of the AUROC, to first order."""
    influence = np.empty(len(scores))
    for side, placements in zip((member, ~member), _placements(scores, member), strict=True):
        rows = np.flatnonzero(side)
        influence[rows[np.argsort(scores[rows])]] = (placements - placements.mean()) / len(rows)
    return influence


def auroc_interval(
    scores: Floats,
    member: Bools,
    *,
    cross_fitted: bool = False,
    examples: NDArray[np.int64] | None = None,
) -> tuple[float, float]:
    """The 95% interval from DeLong's variance, on the logit scale so that it stays within 0 and 1.

    Cross-fitted scores are not independent: row i shapes the score of row j, and j that of i.
    Near chance that can double the variance, so for them it is doubled throughout. Nor are rows
    that are copies of one of the `examples`, so their errors are added before they are squared.
    """
    members, nonmembers = _placements(scores, member)
    area, fewer = members.mean(), min(len(members), len(nonmembers))
    if examples is not None:
        fewer = min(len(np.unique(examples[side])) for side in (member, ~member))
    variance = members.var(ddof=1) / len(members) + nonmembers.var(ddof=1) / len(nonmembers)
    if examples is not None:
        by_example = np.bincount(examples, auroc_influence(scores, member))
        variance = max(variance, by_example @ by_example * fewer / max(1, fewer - 1))
    return interval_around(float(area), variance * (2 if cross_fitted else 1), fewer)


def interval_around(area: float, variance: float, fewer: int) -> tuple[float, float]:
    """For an AUROC whose smaller side has `fewer` rows."""
    if min(area, 1 - area) < 1e-12:
        # DeLong's variance is 0 here. The bound uses instead that m disjoint pairs of a member
        # and a non-member are all ranked correctly with probability AUROC^m.
        bound = 0.025 ** (1 / fewer)
        return (bound, 1.0) if area > 0.5 else (0.0, 1 - bound)
    margin = ndtri(0.975) * np.sqrt(variance) / (area * (1 - area))
    # Near 0 or 1 the variance rests on a few misranked rows, and is mostly too small. So each end
    # lies at least as far away as one wholly misranked row would move the AUROC.
    one_row = 1 / fewer
    low = min(expit(logit(area) - margin), max(0, area - one_row))
    high = max(expit(logit(area) + margin), min(1, area + one_row))
    return float(low), float(high)


def tpr_at_fpr(scores: Floats, member: Bools, fpr: float) -> float | None:
    """The highest true-positive rate of any threshold whose false-positive rate is at most `fpr`.
    It is None if there are so few non-members that one false positive would exceed `fpr`."""
    return tprs_at(scores, member, [fpr])[0]


def tprs_at(scores: Floats, member: Bools, fprs: Iterable[float]) -> list[float | None]:
    """`tpr_at_fpr` for several rates at once."""
    descending = np.sort(scores[~member])[::-1]
    thresholds = np.append(descending, -np.inf)  # thresholds[k] allows k false positives
    members = scores[member]
    allowed = (int(fpr * len(descending) + 1e-9) for fpr in fprs)
    return [float((members > thresholds[count]).mean()) if count else None for count in allowed]


def tpr_interval(scores: Floats, member: Bools, fpr: float) -> tuple[float, float]:
    """A 95% interval for the true-positive rate at this false-positive rate. The number of
    non-members above the true threshold is binomial, which places that threshold between two of
    their scores. Wilson's interval then allows for the members that were drawn."""
    thresholds = np.r_[np.inf, np.sort(scores[~member])[::-1], -np.inf]
    fewest, most = binom.interval(0.95, (~member).sum(), fpr)
    members = scores[member]
    low = wilson(int((members > thresholds[int(fewest)]).sum()), len(members))[0]
    high = wilson(int((members > thresholds[int(most) + 1]).sum()), len(members))[1]
    return low, high


def held_out_accuracy(scores: Floats, member: Bools, folds: NDArray[np.int64]) -> float:
    """Balanced accuracy, with each fold's threshold set on the other folds."""
    order = np.argsort(-scores)
    scores, member, folds = scores[order], member[order], folds[order]
    guess = np.empty_like(member)
    for fold in np.unique(folds):
        held_out = folds == fold
        thresholds, is_member = scores[~held_out], member[~held_out]
        tpr = is_member.cumsum() / is_member.sum()
        fpr = (~is_member).cumsum() / (~is_member).sum()
        advantage = tpr - fpr
        advantage[:-1][thresholds[:-1] == thresholds[1:]] = 0  # equal scores cannot be separated
        best = thresholds[advantage.argmax()] if advantage.max() > 0 else np.inf
        guess[held_out] = scores[held_out] >= best
    return float(guess[member].mean() + (~guess[~member]).mean()) / 2
