"""Accuracy by group, and the accuracy of the worst group.

A group is the rows that share a label and a value of one attribute, such as a writing style. The
groups of different attributes may overlap.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri

from genvsdisc.data.rows import Bools, Floats, Ints
from genvsdisc.metrics.utility import utility
from genvsdisc.store.specs.results import LEAST_JUDGED

RISK = 0.05  # the chance that a confidence interval misses the true value
PRIOR_ROWS = 10


@dataclass(frozen=True)
class Group:
    attribute: str
    value: str
    label: str
    count: int
    correct: int
    accuracy: float | None  # None if the group is empty
    accuracy_ci: tuple[float, float] | None
    too_small: bool  # to be judged, and so to be the worst


def wilson(correct: int, count: int, tail: float = RISK / 2) -> tuple[float, float]:
    """Wilson's interval for a proportion. Each end is wrong with a chance of about `tail`."""
    z = ndtri(1 - tail)
    centre = (correct + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(correct * (count - correct) / count + z**2 / 4) / (count + z**2)
    return max(0.0, float(centre - half)), min(1.0, float(centre + half))


def _groups_of_attribute(
    label: pd.Categorical, right: np.ndarray, name: str, attribute: pd.Categorical, least: int
) -> list[Group]:
    rows = pd.DataFrame({"value": attribute, "label": label, "right": right})
    table = rows.groupby(["value", "label"], observed=False)["right"].agg(["size", "sum"])
    groups = []
    for (value, group_label), count, correct in table.itertuples():
        accuracy = correct / count if count else None
        interval = wilson(correct, count) if count else None
        names = name, str(value), str(group_label)
        groups.append(Group(*names, count, correct, accuracy, interval, count < least))
    return groups


def evaluate(
    label: pd.Categorical,
    prediction: pd.Categorical,
    attributes: Mapping[str, Any],
    least: int = 1,
    also: Collection[tuple[str, str, str]] = (),
) -> dict[str, Any]:
    """The overall metrics, each group's accuracy and the worst of those, ready for JSON.
    `label` and `prediction` must have the same categories. A group needs `least` rows to be judged:
    the papers judge every group, and a user's report those of `LEAST_JUDGED`. Those in `also`, by
    attribute, value and label, need only one."""
    true, predicted = label.codes.astype(np.int64), prediction.codes.astype(np.int64)
    right = true == predicted
    groups = [
        group
        for name, values in attributes.items()
        for group in _groups_of_attribute(label, right, name, pd.Categorical(values), least)
    ]
    groups = [
        replace(g, too_small=False) if g.count and (g.attribute, g.value, g.label) in also else g
        for g in groups
    ]
    judged = [group for group in groups if not group.too_small]
    worst = min(judged, key=lambda group: group.correct / group.count, default=None)
    interval = None
    if judged:
        # The lower end holds if the interval of the truly worst group does. The upper end needs
        # the intervals of all groups to hold, so they share the risk (Bonferroni's rule).
        interval = (
            min(wilson(g.correct, g.count)[0] for g in judged),
            min(wilson(g.correct, g.count, RISK / 2 / len(judged))[1] for g in judged),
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


def smoothed_worst(correct: Floats, count: Floats, label: Ints, judged: Bools) -> float | None:
    """A worst-group accuracy by which to compare models, from each group's counts and label. Only
    the `judged` groups can be the worst.

    The plain one is mostly luck where groups are small. Here each group starts from its class's
    accuracy, as if it had `PRIOR_ROWS` more rows, and then loses one standard deviation.
    """
    of_class = np.bincount(label, correct) / np.bincount(label, count).clip(min=1)
    rows = count + PRIOR_ROWS
    mean = (correct + PRIOR_ROWS * of_class[label]) / rows
    low = mean - np.sqrt(mean * (1 - mean) / (rows + 1))
    return max(0.0, float(low[judged].min())) if judged.any() else None


def group_name(attribute: str, value: str, label: str) -> str:
    where = "" if (attribute, value) == ("rows", "all") else f" with {attribute} = {value}"
    return f"the class {label}{where}"


def on_small_groups(report: dict[str, Any]) -> Iterator[str]:
    """Says what was too small to judge, and names any such group that chance cannot explain."""
    filled = [group for group in report["groups"] if group["count"]]
    small = [group for group in filled if group["too_small"]]
    if small:
        yield (
            f"{len(small):,} of the {len(filled):,} groups have under {LEAST_JUDGED} rows. They "
            "are too small to judge, so none of them counts as the worst. Give more rows, or "
            "merge values."
        )
    for group in small:
        if bdtr(group["correct"], group["count"], report["accuracy"]) < RISK / len(filled):
            yield (
                f"Only {group['correct']} of {group['count']} rows are right in "
                f"{group_name(group['attribute'], group['value'], group['label'])}. Test more of "
                "those."
            )
