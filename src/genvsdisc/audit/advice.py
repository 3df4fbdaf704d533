"""An audit's recommendation, and the table of models that it rests on."""

import pandas as pd

from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.models.registry import PARADIGM_OF, PARADIGMS
from genvsdisc.plotting import style

LEAKAGE = {"auroc": "", "auroc_low": "_low", "auroc_high": "_high", "tpr_at_0.01": "_tpr_at_0.01"}
UTILITY = ["accuracy", "f1", "macro_f1", "majority_accuracy"]
WORST = ["worst_group_accuracy", "worst_group_low", "worst_group_high"]
F1_TOLERANCE = 0.02
LEAKY_AUROC = 0.55
WEAK_GROUP = 0.2  # below the overall accuracy


def summarised(attacks: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """A row for each scoring, with means over seeds. Leakage is given twice: for the best attack
    that needs only probabilities, and for the best of all, which may need logits."""
    rows = []
    for scoring, own in attacks.groupby("paradigm", sort=False):
        means = own.astype(dict.fromkeys(LEAKAGE, float)).groupby("attack")[list(LEAKAGE)].mean()
        trained = groups[groups["paradigm"] == PARADIGM_OF[str(scoring)]]
        row = {"paradigm": scoring, **own[UTILITY].mean(), **trained[WORST].astype(float).mean()}
        row |= {"beats_majority": own["beats_majority"].all(), "collapsed": own["collapsed"].any()}
        on_probabilities = [name for name in means.index if ATTACKS[name].sees == "probabilities"]
        allowed = {"logits": means, "probabilities": means.loc[on_probabilities]}
        for exposure, table in allowed.items():
            best = row[f"{exposure}_attack"] = table["auroc"].idxmax()
            row |= {exposure + suffix: table.loc[best, name] for name, suffix in LEAKAGE.items()}
        rows.append(row)
    return pd.DataFrame(rows).set_index("paradigm")


def recommend(models: pd.DataFrame, *, controls_pass: bool) -> tuple[str | None, list[str]]:
    """The paradigm, if any, and the reasons. Of those that beat the majority class and come near
    the best F1, it is the one whose probabilities leak least."""
    useful = models[models["beats_majority"] & models.index.isin(list(PARADIGMS))]
    if useful.empty:
        return None, [
            "No model beats always answering the commonest class by more than chance would, so "
            "none is recommended. Their leakage says little about a model that works. Give "
            "more rows, or a stronger model with --pretrained."
        ]
    near = useful[useful["f1"] >= useful["f1"].max() - F1_TOLERANCE]
    choice = str(near["probabilities"].idxmin() if controls_pass else near["f1"].idxmax())
    best, name = models.loc[choice], style.label(choice)
    if controls_pass:
        rivals = f"Of the {len(near)} within {F1_TOLERANCE} of the best weighted F1, it leaks least"
        reason = rivals if len(near) > 1 else "It has the best weighted F1"
        lines = [
            f"Use {name}. {reason}: F1 {best['f1']:.3f}, and AUROC {best['probabilities']:.3f} "
            "through its probabilities.",
            *_on_leakage(models, useful, best),
        ]
    else:
        lines = [
            f"{name} has the best weighted F1, {best['f1']:.3f}. A control failed, so the leakage "
            "cannot be trusted and plays no part. For another split of the rows, add "
            "--config roles='{seed: 1}'."
        ]
    if best["worst_group_high"] < best["accuracy"] - WEAK_GROUP:
        lines.append(
            f"Look at its worst group before you deploy it: {best['worst_group_accuracy']:.3f}, "
            f"against an accuracy of {best['accuracy']:.3f}."
        )
    return choice, lines


def _on_leakage(models: pd.DataFrame, useful: pd.DataFrame, best: pd.Series) -> list[str]:
    """Each remark is made only if the 95% intervals support it."""
    lines = []
    if len(safer := useful[useful["probabilities_high"] < best["probabilities_low"]]):
        other = safer.loc[safer["f1"].idxmax()]
        lines.append(
            f"If privacy comes first, {style.label(other.name)} leaks less "
            f"({other['probabilities']:.3f}), at F1 {other['f1']:.3f}."
        )
    for scoring, own in models[models["logits_low"] > models["probabilities_high"]].iterrows():
        lines.append(
            f"Never expose the logits of {style.label(scoring)}: they raise its AUROC from "
            f"{own['probabilities']:.3f} to {own['logits']:.3f}."
        )
    if best["probabilities_low"] > LEAKY_AUROC:
        name = style.label(best.name)
        lines.append(f"Even the probabilities of {name} tell its training rows from others.")
    return lines
