"""How well a score tells members from non-members. Higher means member; nothing is flipped."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

CURVE_FPRS = np.geomspace(1e-3, 1, 31)


def _placements(scores: Floats, member: Bools) -> tuple[Floats, Floats]:
    """For each member the share of non-members below it, and for each non-member the share of
    members above it. A tie counts a half."""
    inside, outside = np.sort(scores[member]), np.sort(scores[~member])

    def below(these: Floats, others: Floats) -> Floats:
        counts = (np.searchsorted(others, these, side) for side in ("left", "right"))
        return np.add(*counts) / (2 * len(others))

    return below(inside, outside), 1 - below(outside, inside)


def auroc(scores: Floats, member: Bools) -> float:
    return float(_placements(scores, member)[0].mean())


def auroc_interval(
    scores: Floats, member: Bools, *, cross_fitted: bool = False
) -> tuple[float, float]:
    """95%, from DeLong's variance on the logit scale, so that it stays within 0 and 1.

    Cross-fitted scores are not independent: row i shapes the score of row j, and j that of i.
    Near chance that can double the variance, so for them it is doubled throughout.
    """
    inside, outside = _placements(scores, member)
    area = inside.mean()
    if area in (0, 1):
        # That variance is then 0. But m disjoint pairs are all in order with chance AUROC^m.
        bound = 0.025 ** (1 / min(len(inside), len(outside)))
        return (bound, 1.0) if area == 1 else (0.0, 1 - bound)
    variance = inside.var(ddof=1) / len(inside) + outside.var(ddof=1) / len(outside)
    half = ndtri(0.975) * np.sqrt((1 + cross_fitted) * variance) / (area * (1 - area))
    return float(expit(logit(area) - half)), float(expit(logit(area) + half))


def tpr_at_fpr(scores: Floats, member: Bools, fpr: float) -> float | None:
    """The best that some threshold achieves. None if one false positive would exceed `fpr`."""
    return tprs_at(scores, member, [fpr])[0]


def tprs_at(scores: Floats, member: Bools, fprs: Iterable[float]) -> list[float | None]:
    inside, outside = scores[member], np.append(np.sort(scores[~member])[::-1], -np.inf)
    allowed = (int(fpr * (len(outside) - 1) + 1e-9) for fpr in fprs)
    return [float((inside > outside[count]).mean()) if count else None for count in allowed]


def held_out_accuracy(scores: Floats, member: Bools, folds: NDArray[np.int64]) -> float:
    """Balanced accuracy, with each fold's threshold set on the other folds."""
    order = np.argsort(-scores)
    scores, member, folds = scores[order], member[order], folds[order]
    guess = np.empty_like(member)
    for fold in np.unique(folds):
        held = folds == fold
        levels, hits = scores[~held], member[~held]
        gain = hits.cumsum() / hits.sum() - (~hits).cumsum() / (~hits).sum()  # TPR less FPR
        gain[:-1][levels[:-1] == levels[1:]] = 0  # no threshold parts equal scores
        guess[held] = scores[held] >= (levels[gain.argmax()] if gain.max() > 0 else np.inf)
    return float(guess[member].mean() + (~guess[~member]).mean()) / 2
