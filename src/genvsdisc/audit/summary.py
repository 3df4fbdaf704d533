"""What an audit finds out about each model, whoever trained it, and the tables of those numbers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from genvsdisc.attacks.findings import Finding
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.users import without_curves
from genvsdisc.audit.candidates import is_own_model, title
from genvsdisc.data.rows import Ints
from genvsdisc.metrics.aggregate import attack_columns
from genvsdisc.metrics.calibration import calibration_error
from genvsdisc.metrics.controls import blind_failures, shuffled_failures
from genvsdisc.metrics.groups import evaluate, group_name, smoothed_worst
from genvsdisc.metrics.transforms import exposed
from genvsdisc.store.specs.results import LEAST_JUDGED

LEAKAGE = {"auroc": "", "auroc_low": "_low", "auroc_high": "_high", "tpr_at_0.01": "_tpr_at_0.01"}
UTILITY = ["accuracy", "f1", "macro_f1", "majority_accuracy"]
GROUP = ["attribute", "value", "label"]
WORST = ("worst_group_accuracy", "worst_group_low", "worst_group_high")


@dataclass(frozen=True)
class Examined:
    """Rows go by their positions in the user's file, without those that were dropped."""

    name: str
    seed: int
    report: dict[str, Any]  # from `attacks.assess`, with `attacks.findings` as its leakage
    groups: dict[str, Any]  # from `metrics.groups`, on the rows that it is judged by
    missed: list[str]  # the classes of those rows that it never predicts
    members: pd.DataFrame  # ranked by `attacks.findings`
    trained_rows: int | None = None
    blind_auroc: float | None = None
    exposure: str = "probabilities"  # what the verdict and the exposed rows are about
    promise: dict[str, float] = field(default_factory=dict)  # if it is private: see `private`
    calibration_error: float | None = None  # unless it gives only labels
    base: str | None = None  # the published model that it is made from
    setting: dict[str, float] = field(default_factory=dict)  # that validation chose
    rare: dict[str, Any] | None = None  # what the rows of rare groups leak, if there are enough

    @property
    def title(self) -> str:
        return title(self.name, self.base)

    @property
    def finding(self) -> Finding:
        found: Finding = self.report["leakage"][self.exposure]
        return found


def held_out_calibration(outputs: Outputs, likelihood: str) -> float:
    test = outputs.take(~outputs.member)
    shares = softmax(exposed(test.logits, test.n_tokens, likelihood), axis=1)
    return calibration_error(shares.max(1), shares.argmax(1) == test.label)


def by_group(
    label: Ints,
    prediction: Ints,
    labels: list[str],
    attributes: Mapping[str, Any],
    also: Collection[tuple[str, str, str]] = (),
) -> tuple[dict[str, Any], list[str]]:
    """Accuracy by group, and the classes that are never predicted. With no `attributes`, the
    groups are the classes."""
    true, predicted = (pd.Categorical.from_codes(codes, labels) for codes in (label, prediction))
    groups = evaluate(
        true, predicted, attributes or {"rows": ["all"] * len(true)}, LEAST_JUDGED, also
    )
    missed = set(true) - set(predicted)
    return groups, [name for name in labels if name in missed]


class Summary:
    def __init__(self, examined: Sequence[Examined]) -> None:
        names = dict.fromkeys(one.name for one in examined)
        seeds = {name: [one for one in examined if one.name == name] for name in names}
        self.firsts = {name: own[0] for name, own in seeds.items()}  # those that are exported
        attacks = [  # with the columns that the controls need
            {"dataset": "your data", "size": "", "n_train": one.trained_rows, "seed": one.seed}
            | {"paradigm": one.name, "blind_auroc": one.blind_auroc, "likelihood": None}
            | attack_columns(name, attack)
            | one.report["utility"]
            for one in examined
            for name, attack in one.report["attacks"].items()
        ]
        self.attacks = pd.DataFrame(attacks).astype(dict.fromkeys([*LEAKAGE, "blind_auroc"], float))
        self.controls_pass = not (shuffled_failures(self.attacks) or blind_failures(self.attacks))
        self.groups = _groups([one for one in examined if is_own_model(one.name)])
        self.models = pd.DataFrame(map(self._model, seeds.values())).set_index("paradigm")

    def _model(self, seeds: list[Examined]) -> dict[str, Any]:
        """Means over seeds, for an attacker who sees the probabilities and for one who sees the
        logits. Under `leakage` are the findings on the first seed's model."""
        first, own = seeds[0], self.attacks[self.attacks["paradigm"] == seeds[0].name]
        row: dict[str, Any] = {"paradigm": first.name, "title": first.title, "base": first.base}
        row |= {**own[UTILITY].mean(), **pd.DataFrame(map(_judged, seeds), dtype=float).mean()}
        row |= {"judged_rows": first.groups["rows"], "setting": first.setting}
        row |= {"rare_groups": first.rare}
        row |= {k: all(one.groups[k] for one in seeds) for k in ("beats_majority", "learned")}
        row |= {"collapsed": own["collapsed"].any()}
        row |= {"missed": [y for y in first.missed if all(y in one.missed for one in seeds)]}
        row |= {"trained_rows": first.trained_rows, "attacked_rows": first.report["n_members"]}
        groups = pd.DataFrame(_groups(seeds)).astype({"group_accuracy": float})
        judged = groups[~groups["too_small"]].groupby(GROUP)["group_accuracy"].mean()
        worst = [
            (each["worst_group_accuracy"], *(each["worst_group_accuracy_ci"] or (None, None)))
            for each in (one.groups for one in seeds)
        ]
        row |= dict(zip(WORST, np.array(worst, dtype=float).mean(0), strict=True))
        row["worst_group"] = group_name(*judged.idxmin()) if judged.notna().any() else None
        counts = groups.groupby(GROUP)["count"].first()
        row["worst_group_rows"] = int(counts[judged.idxmin()]) if row["worst_group"] else 0
        leakage = row["leakage"] = without_curves(first.report["leakage"])
        for exposure in ("probabilities", "logits"):
            row[f"{exposure}_attack"] = leakage.get(exposure, {}).get("attack")
            each = [one.report["leakage"].get(exposure) for one in seeds]
            values = [[x["auroc"], *x["auroc_ci"], x["tpr"]] if x else [None] * 4 for x in each]
            means = np.array(values, dtype=float).mean(0)
            row |= dict(zip((exposure + end for end in LEAKAGE.values()), means, strict=True))
        return row


def _judged(one: Examined) -> dict[str, float | None]:
    """The cautious F1 is a standard error lower, so that a model which was judged on fewer rows
    is not preferred for its luck."""
    groups, f1 = pd.DataFrame(one.groups["groups"]), one.groups["f1"]
    counts = groups["correct"].to_numpy(), groups["count"].to_numpy()
    label = pd.factorize(groups["label"])[0]
    return {
        "calibration_error": one.calibration_error,
        "judged_accuracy": one.groups["accuracy"],
        "judged_f1": f1,
        "cautious_f1": f1 - np.sqrt(f1 * (1 - f1) / one.groups["rows"]),
        "smoothed_worst_group": smoothed_worst(*counts, label, ~groups["too_small"].to_numpy()),
    }


def _groups(examined: Sequence[Examined]) -> list[dict[str, Any]]:
    return [
        {"paradigm": one.name, "seed": one.seed, **group, "group_accuracy": group["accuracy"]}
        for one in examined
        for group in one.groups["groups"]
    ]
