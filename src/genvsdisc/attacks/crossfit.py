"""Cross-fitting: a learned attack scores each row with a model that was fitted on other rows.

This is needed because a gradient-boosted model that is scored on its own training rows finds 128
members almost perfectly, even when its features are pure noise.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import logit

from genvsdisc.data.rows import Bools, Floats, Ints
from genvsdisc.system import job_threads


def assign_folds(member: Bools, count: int, alike: Ints | None = None) -> Ints:
    """Each row's fold, from a fixed seed. Members are spread evenly, and so are non-members. Rows
    with one number in `alike` share a fold."""
    rng = np.random.default_rng(0)
    count = min(count, int(member.sum()), int((~member).sum()))
    alike = np.arange(len(member)) if alike is None else alike
    share = np.bincount(alike, member) / np.bincount(alike)
    folds, both = np.empty(len(share), dtype=np.int64), (share > 0) & (share < 1)
    for side in (share == 1, share == 0, both):
        folds[side] = (rng.permutation(side.sum()) + (0 if side is both else both.sum())) % count
    return folds[alike]


def cross_fit(
    fit_and_score: Callable[[Ints, Ints], Floats], member: Bools, folds: Ints, max_rows: int
) -> Floats:
    """Each row's score, from a model that was fitted on at most `max_rows` rows of the other folds.

    `fit_and_score(training rows, held-out rows)` gives the held-out rows' log-odds of membership.
    """
    rng = np.random.default_rng(0)
    splits = []
    for fold in np.unique(folds):
        held_out, train = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        if len(train) > max_rows:  # the rarer of members and non-members gets up to half the sample
            rare, common = sorted((train[member[train]], train[~member[train]]), key=len)
            rare = rng.permutation(rare)[: max_rows // 2]
            train = np.append(rare, rng.permutation(common)[: max_rows - len(rare)])
        splits.append((train, held_out))
    with ThreadPoolExecutor(job_threads()) as pool:  # much of a fit frees the interpreter lock
        fold_scores = pool.map(fit_and_score, *zip(*splits, strict=True))
    scores = np.empty(len(member))
    for (train, held_out), log_odds in zip(splits, fold_scores, strict=True):
        # A fold with more members is scored by a model that saw fewer, which alone would push the
        # AUROC below 0.5. So the prior is subtracted, and rounding removes what is left of it.
        scores[held_out] = log_odds - logit(member[train].mean())
    return scores.round(9)
