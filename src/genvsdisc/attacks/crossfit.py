"""Learned attacks score each row with a model that was fitted without it.

Scored on its own training rows, the GBM tells 128 members from pure noise almost perfectly.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.special import logit

from genvsdisc.data.rows import Ints
from genvsdisc.metrics.roc import Bools, Floats
from genvsdisc.system import job_threads


def assign_folds(member: Bools, count: int) -> Ints:
    """Seeded, and with members dealt evenly."""
    rng = np.random.default_rng(0)
    count = min(count, int(member.sum()), int((~member).sum()))
    folds = np.empty(len(member), dtype=np.int64)
    for side in (member, ~member):
        folds[side] = rng.permutation(side.sum()) % count
    return folds


def cross_fit(
    fit_and_score: Callable[[Ints, Ints], Floats], member: Bools, folds: Ints, max_rows: int
) -> Floats:
    """`fit_and_score(fitting rows, held-out rows)` gives log-odds of membership."""
    rng = np.random.default_rng(0)
    scores, parts = np.empty(len(member)), []
    for fold in np.unique(folds):
        held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        if len(rest) > max_rows:  # the rarer side keeps up to half of the sample
            rare, common = sorted((rest[member[rest]], rest[~member[rest]]), key=len)
            rare = rng.permutation(rare)[: max_rows // 2]
            rest = np.append(rare, rng.permutation(common)[: max_rows - len(rare)])
        parts.append((rest, held))
    with ThreadPoolExecutor(job_threads()) as pool:  # growing a tree frees the interpreter lock
        found = pool.map(fit_and_score, *zip(*parts, strict=True))
    for (rest, held), own in zip(parts, found, strict=True):
        # A fold with more members is scored by a model that saw fewer. Without the prior taken
        # out, and rounding for what is left of it, that alone would push AUROC below 0.5.
        scores[held] = own - logit(member[rest].mean())
    return scores.round(9)
