"""What an audit finds out about one model, whoever trained it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.metrics.groups import evaluate

FPR = 0.01


@dataclass(frozen=True)
class Examined:
    """Rows go by their positions in the user's file, without those that were dropped."""

    name: str
    seed: int
    report: dict[str, Any]  # from `attacks.assess`, with curves
    groups: dict[str, Any]  # from `metrics.groups`, on the non-members
    missed: list[str]  # the classes of non-members that it never predicts
    exposed: pd.DataFrame  # row, label, attack, score, fpr
    trained_rows: int | None = None
    blind_auroc: float | None = None


def exposed_rows(view: View, report: dict[str, Any]) -> pd.DataFrame:
    """The members that the best attack finds at a false-positive rate of 1%, surest first."""
    best = max(report["attacks"], key=lambda name: report["attacks"][name]["auroc"])
    scores, member = view.scores[best], view.outputs.member
    outside = np.sort(scores[~member])
    fpr = 1 - np.searchsorted(outside, scores) / len(outside)
    rows = pd.DataFrame({"label": view.outputs.label, "attack": best, "score": scores, "fpr": fpr})
    found = rows[member & (fpr <= FPR + 1e-9)].sort_values("score", ascending=False, kind="stable")
    return found.rename_axis("row").reset_index()


def by_group(
    outputs: Outputs, labels: list[str], attributes: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """Accuracy by group on the non-members, and the classes that are never predicted for them.
    `attributes` has a value for every row. With none, the groups are the classes."""
    test = ~outputs.member
    label, prediction = (
        pd.Categorical.from_codes(codes[test], labels)
        for codes in (outputs.label, outputs.prediction)
    )
    chosen = {name: pd.Categorical(values)[test] for name, values in attributes.items()}
    groups = evaluate(label, prediction, chosen or {"rows": ["all"] * len(label)})
    missed = set(label) - set(prediction)
    return groups, [name for name in labels if name in missed]
