"""The strongest attack, chosen on other rows than those that it scores.

The best of many attacks on the same rows is partly the luckiest. So each fold is scored by the
attack that did best on the other folds. Scores are ranks, so that folds which chose differently can
be compared.
"""

from collections.abc import Callable
from statistics import mode

import numpy as np
from scipy.stats import rankdata

from genvsdisc.attacks.crossfit import assign_folds
from genvsdisc.attacks.outputs import View
from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.data.rows import Bools, Floats
from genvsdisc.metrics import roc

FOLDS = 5
LOW_FPRS = (0.01, 0.02, 0.05)  # the rate at 1% alone rests on too few non-members to choose by

Merit = Callable[[Floats, Bools], float]  # of scores and membership


def _chosen(name: str, view: View, merit: Merit) -> Floats:
    """From the attacks that have been run on the view, and that see no more than `name` does."""
    member, sees = view.outputs.member, (ATTACKS[name].sees, "probabilities")
    ranks = {
        other: rankdata(scores) / len(scores)
        for other, scores in view.scores.items()
        if ATTACKS[other].suite != "strongest" and ATTACKS[other].sees in sees
    }
    folds = assign_folds(member, FOLDS, view.outputs.alike)
    scores, choices = np.empty(len(member)), []
    for fold in np.unique(folds):
        rows = folds != fold
        merits = {other: merit(own[rows], member[rows]) for other, own in ranks.items()}
        choices.append(max(merits, key=merits.__getitem__))
        scores[folds == fold] = ranks[choices[-1]][folds == fold]
    view.chosen[name] = mode(choices)
    return scores


def _tpr_at_low_fprs(scores: Floats, member: Bools) -> float:
    return sum(tpr or 0 for tpr in roc.tprs_at(scores, member, LOW_FPRS))


def by_auroc(view: View) -> Floats:
    return _chosen("strongest", view, roc.auroc)


def on_probabilities(view: View) -> Floats:
    return _chosen("strongest_probabilities", view, roc.auroc)


def by_tpr(view: View) -> Floats:
    return _chosen("strongest_tpr", view, _tpr_at_low_fprs)
