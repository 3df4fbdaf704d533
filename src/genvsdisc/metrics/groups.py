"""Accuracy by group, and the accuracy of the worst group.

A group is the rows that share a label and a value of one attribute, such as a writing style. The
groups of different attributes may overlap.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from genvsdisc.metrics.utility import utility

RISK = 0.05  # the chance that a confidence interval misses the true value


@dataclass(frozen=True)
class Group:
    attribute: str
    value: str
    label: str
    count: int
    correct: int
    accuracy: float | None  # None if the group is empty
    accuracy_ci: tuple[float, float] | None


def wilson(correct: int, count: int, tail: float = RISK / 2) -> tuple[float, float]:
    """Wilson's interval for a proportion. Each end is wrong with a chance of about `tail`."""
    z = ndtri(1 - tail)
    centre = (correct + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(correct * (count - correct) / count + z**2 / 4) / (count + z**2)
    return max(0.0, float(centre - half)), min(1.0, float(centre + half))


def _groups_of_attribute(
    label: pd.Categorical, right: np.ndarray, name: str, attribute: pd.Categorical
) -> list[Group]:
    rows = pd.DataFrame({"value": attribute, "label": label, "right": right})
    table = rows.groupby(["value", "label"], observed=False)["right"].agg(["size", "sum"])
    groups = []
    for (value, group_label), count, correct in table.itertuples():
        accuracy = correct / count if count else None
        interval = wilson(correct, count) if count else None
        groups.append(Group(name, str(value), str(group_label), count, correct, accuracy, interval))
    return groups


def evaluate(
    label: pd.Categorical, prediction: pd.Categorical, attributes: Mapping[str, Any]
) -> dict[str, Any]:
    """The overall metrics, each group's accuracy and the worst of those, ready for JSON.
    `label` and `prediction` must have the same categories."""
    true, predicted = label.codes.astype(np.int64), prediction.codes.astype(np.int64)
    right = true == predicted
    groups = [
        group
        for name, values in attributes.items()
        for group in _groups_of_attribute(label, right, name, pd.Categorical(values))
    ]
    nonempty = [group for group in groups if group.count]
    worst = min(nonempty, key=lambda group: group.correct / group.count, default=None)
    interval = None
    if nonempty:
        # The lower end holds if the interval of the truly worst group does. The upper end needs
        # the intervals of all groups to hold, so they share the risk (Bonferroni's rule).
        interval = (
            min(wilson(g.correct, g.count)[0] for g in nonempty),
            min(wilson(g.correct, g.count, RISK / 2 / len(nonempty))[1] for g in nonempty),
        )
    return {
        **asdict(utility(true, predicted)),
        "accuracy_ci": wilson(int(right.sum()), len(right)),
        "rows": len(right),
        "worst_group_accuracy": worst.accuracy if worst else None,
        "worst_group_accuracy_ci": interval,
        "worst_group": asdict(worst) if worst else None,
        "groups": [asdict(group) for group in groups],
    }
