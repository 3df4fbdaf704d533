"""The tables of numbers that an audit's advice and page rest on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.attacks.users import without_curves
from genvsdisc.audit.examine import Examined
from genvsdisc.metrics.aggregate import attack_columns
from genvsdisc.metrics.controls import blind_failures, shuffled_failures
from genvsdisc.metrics.groups import group_name

LEAKAGE = {"auroc": "", "auroc_low": "_low", "auroc_high": "_high", "tpr_at_0.01": "_tpr_at_0.01"}
UTILITY = ["accuracy", "f1", "macro_f1", "majority_accuracy"]
GROUP = ["attribute", "value", "label"]


def attacks_of(examined: Sequence[Examined]) -> pd.DataFrame:
    """A row for each model, seed and attack, with the columns that the controls need."""
    rows = [
        {"dataset": "your data", "size": "", "n_train": one.trained_rows, "seed": one.seed}
        | {"paradigm": one.name, "blind_auroc": one.blind_auroc, "likelihood": None}
        | attack_columns(name, attack)
        | one.report["utility"]
        for one in examined
        for name, attack in one.report["attacks"].items()
    ]
    return pd.DataFrame(rows).astype(dict.fromkeys([*LEAKAGE, "blind_auroc"], float))


def controls_pass(examined: Sequence[Examined]) -> bool:
    attacks = attacks_of(examined)
    return not (shuffled_failures(attacks) or blind_failures(attacks))


def groups_of(examined: Sequence[Examined]) -> list[dict[str, Any]]:
    return [
        {"paradigm": one.name, "seed": one.seed, **group, "group_accuracy": group["accuracy"]}
        for one in examined
        for group in one.groups["groups"]
    ]


def models_of(examined: Sequence[Examined]) -> pd.DataFrame:
    """A row for each model, with means over seeds. Leakage is given for an attacker who sees the
    probabilities, and for one who sees the logits. Under `leakage` are the findings on the first
    seed's model, which is the one that is exported."""
    rows, groups = [], pd.DataFrame(groups_of(examined)).astype({"group_accuracy": float})
    for name, own in attacks_of(examined).groupby("paradigm", sort=False):
        seeds = [one for one in examined if one.name == name]
        row = {"paradigm": name, **own[UTILITY].mean()}
        row |= {"beats_majority": own["beats_majority"].all(), "collapsed": own["collapsed"].any()}
        row |= {"missed": [y for y in seeds[0].missed if all(y in one.missed for one in seeds)]}
        row |= {
            "trained_rows": seeds[0].trained_rows,
            "attacked_rows": seeds[0].report["n_members"],
        }
        judged = groups[(groups["paradigm"] == name) & ~groups["too_small"]]
        by_group = judged.groupby(GROUP)["group_accuracy"].mean()
        worst = [
            (
                one.groups["worst_group_accuracy"],
                *(one.groups["worst_group_accuracy_ci"] or (None, None)),
            )
            for one in seeds
        ]
        ends = ("worst_group_accuracy", "worst_group_low", "worst_group_high")
        row |= dict(zip(ends, np.array(worst, dtype=float).mean(0), strict=True))
        row["worst_group"] = group_name(*by_group.idxmin()) if by_group.notna().any() else None
        leakage = row["leakage"] = without_curves(seeds[0].report["leakage"])
        for exposure in ("probabilities", "logits"):
            row[f"{exposure}_attack"] = leakage.get(exposure, {}).get("attack")
            each = [one.report["leakage"].get(exposure) for one in seeds]
            values = [[x["auroc"], *x["auroc_ci"], x["tpr"]] if x else [None] * 4 for x in each]
            means = np.array(values, dtype=float).mean(0)
            row |= dict(zip((exposure + end for end in LEAKAGE.values()), means, strict=True))
        rows.append(row)
    return pd.DataFrame(rows).set_index("paradigm")
