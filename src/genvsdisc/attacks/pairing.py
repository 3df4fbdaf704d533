"""The deviations of a model's results, with which they are paired by row. See `metrics.blocks`."""

import math
from collections.abc import Mapping

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.rows import Bools, Floats
from genvsdisc.metrics import roc
from genvsdisc.metrics.blocks import from_influence, jackknife
from genvsdisc.metrics.utility import utility

Deviations = dict[str, list[float]]  # by the name of the statistic
FPR = 0.1  # the membership paper's, in Table 19
LEAST_ROWS = 16  # with fewer, leaving out a block may leave too few


def of_attack(
    scores: Floats, outputs: Outputs, subsets: Mapping[str, Bools], *, cross_fitted: bool
) -> Deviations:
    """Of the AUROC, of the AUROC within each named subset, and of the true-positive rate."""
    assert outputs.blocks is not None
    member, blocks, found = outputs.member, outputs.blocks, {}
    named = {f"auroc_{name}": rows for name, rows in subsets.items()}
    for name, rows in ({"auroc": outputs.label >= 0} | named).items():
        if 0 < member[rows].sum() < rows.sum():
            influence = roc.auroc_influence(scores[rows], member[rows])
            found[name] = from_influence(influence, blocks[rows])

    def tpr(rows: Bools) -> float:
        return roc.tpr_at_fpr(scores[rows], member[rows], FPR) or 0.0

    if min(member.sum(), (~member).sum()) >= LEAST_ROWS:
        found[f"tpr_at_{FPR}"] = jackknife(tpr, blocks)
    scale = math.sqrt(2) if cross_fitted else 1  # see `roc.auroc_interval`
    return {name: [round(scale * x, 7) for x in values] for name, values in found.items()}


def of_utility(outputs: Outputs) -> Deviations:
    """Of the weighted F1 and of the accuracy, on the non-members."""
    test = outputs.take(~outputs.member)
    assert test.blocks is not None
    if len(test.label) < LEAST_ROWS:
        return {}
    right = test.label == test.prediction
    return {
        "f1": jackknife(
            lambda rows: utility(test.label[rows], test.prediction[rows]).f1, test.blocks
        ),
        "accuracy": from_influence((right - right.mean()) / len(right), test.blocks),
    }
