"""A group is the rows with one label and one value of one attribute. Attributes may overlap."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from genvsdisc.metrics.utility import utility

RISK = 0.05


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
    """The score interval, each end of which is wrong with chance about `tail`."""
    z = ndtri(1 - tail)
    centre = (correct + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(correct * (count - correct) / count + z**2 / 4) / (count + z**2)
    return max(0.0, float(centre - half)), min(1.0, float(centre + half))


def _groups(
    label: pd.Categorical, right: np.ndarray, name: str, attribute: pd.Categorical
) -> list[Group]:
    rows = pd.DataFrame({"value": attribute, "label": label, "right": right})
    table = rows.groupby(["value", "label"], observed=False)["right"].agg(["size", "sum"])
    return [
        Group(
            name,
            str(value),
            str(own),
            count,
            correct,
            correct / count if count else None,
            wilson(correct, count) if count else None,
        )
        for (value, own), count, correct in zip(
            table.index, table["size"].tolist(), table["sum"].tolist(), strict=True
        )
    ]


def evaluate(
    label: pd.Categorical, prediction: pd.Categorical, attributes: Mapping[str, Any]
) -> dict[str, Any]:
    """Ready for JSON. `label` and `prediction` share their categories."""
    true, guess = label.codes.astype(np.int64), prediction.codes.astype(np.int64)
    right = true == guess
    groups = [
        group
        for name, values in attributes.items()
        for group in _groups(label, right, name, pd.Categorical(values))
    ]
    filled = [group for group in groups if group.count]
    worst = min(filled, key=lambda group: group.correct / group.count, default=None)
    interval = None
    if filled:
        # The minimum is above the lowest lower end if the truly worst group is above its own.
        # It is below the lowest upper end only if every group is below its own: they share a risk.
        interval = (
            min(wilson(g.correct, g.count)[0] for g in filled),
            min(wilson(g.correct, g.count, RISK / 2 / len(filled))[1] for g in filled),
        )
    return {
        **asdict(utility(true, guess)),
        "accuracy_ci": wilson(int(right.sum()), len(right)),
        "rows": len(right),
        "worst_group_accuracy": worst and worst.accuracy,
        "worst_group_accuracy_ci": interval,
        "worst_group": worst and asdict(worst),
        "groups": [asdict(group) for group in groups],
    }
