"""An audit's advice, in plain words. A remark is made only if a test supports it."""

from collections.abc import Sequence

import pandas as pd

from genvsdisc.attacks.findings import logits_leak_more
from genvsdisc.attacks.verdict import figures, on_leakage
from genvsdisc.audit.candidates import is_own_model, label
from genvsdisc.errors import listed

F1_TOLERANCE = 0.02
MOST_MISSED = 0.5  # of the classes
WEAK_GROUP = 0.2  # below the overall accuracy
MORE = "Give more rows, above all of the rare classes, or a stronger model with --pretrained."


def recommend(
    models: pd.DataFrame, labels: Sequence[str], *, controls_pass: bool, defence: str = ""
) -> tuple[str | None, list[str]]:
    """The model, if any, and the reasons. Of those that come near the best F1, it is the one whose
    probabilities leak least. So no other that is fit for use is better on both. If it leaks, the
    `defence` is advised."""
    classes, own = len(labels), models[[is_own_model(name) for name in models.index]]
    near = own[own["f1"] >= own["f1"].max() - F1_TOLERANCE]
    fit = near["beats_majority"] & (near["missed"].map(len) < MOST_MISSED * classes)
    near = near[fit] if fit.any() else near.nlargest(1, "f1")
    by = ["probabilities", "f1"] if controls_pass else ["f1"]
    best = near.sort_values(by, ascending=[name != "f1" for name in by]).iloc[0]
    choice, name = str(best.name), label(best.name)
    if not best["beats_majority"]:
        return None, [
            f"Ship none of these. The most accurate, {name}, does not beat always answering the "
            f"commonest class by more than chance would. {MORE}",
            "Their leakage says little about a model that works.",
        ]
    if len(best["missed"]) >= MOST_MISSED * classes:
        return None, [
            f"Ship none of these. Even the most accurate, {name}, never predicts "
            f"{len(best['missed'])} of the {classes} classes: {listed(best['missed'])}. {MORE}"
        ]
    lines = [
        f"Use {name}. It is right on {best['accuracy']:.0%} of new texts, with a weighted F1 of "
        f"{best['f1']:.3f}."
    ]
    if not controls_pass:
        lines.append(
            "That is the best F1. A control failed, so the leakage cannot be trusted and plays no "
            "part. For another split of the rows, add --config roles='{seed: 1}'."
        )
        return choice, [*lines, *on_mistakes(best)]
    if len(near) > 1:
        lines[0] += (
            f" Of the {len(near)} models within {F1_TOLERANCE} of the best F1, it leaks least."
        )
    else:
        lines[0] += f" No other model comes within {F1_TOLERANCE} of that."
    advised = defence and any(finding["leak"] for finding in best["leakage"].values())
    lines += [_on_leakage(best, labels), *([defence] if advised else []), *on_mistakes(best)]
    safer = own[own["beats_majority"] & (own["probabilities_high"] < best["probabilities_low"])]
    if len(safer):
        other = safer.loc[safer["f1"].idxmax()]
        lines.append(
            f"If privacy comes first, {label(other.name)} leaks less (AUROC "
            f"{other['probabilities']:.2f}), at F1 {other['f1']:.3f}."
        )
    return choice, [*lines, *_on_logits(models)]


def on_private_choice(model: pd.Series, labels: Sequence[str]) -> list[str]:
    """A choice by the rows would reveal something of them, so this one is made beforehand."""
    name = label(model.name)
    why = "It was chosen before any row was read, so that ε covers the choice."
    if model["beats_majority"] and len(model["missed"]) < MOST_MISSED * len(labels):
        first = f"Use {name}. It is right on {model['accuracy']:.0%} of new texts"
    else:
        first = (
            f"{name} is the model to export, but it is not worth shipping: privacy needs more "
            f"rows. It is right on {model['accuracy']:.0%} of new texts, against "
            f"{model['majority_accuracy']:.0%} for the commonest class"
        )
    first += f", with a weighted F1 of {model['f1']:.3f}. {why}"
    return [first, _on_leakage(model, labels), *on_mistakes(model)]


def to_try(command: str | None) -> str:
    how = f": {command}" if command else "."
    return (
        "The defence to try is DP-SGD, which bounds what any attack can find, at a cost in "
        f"accuracy{how}"
    )


def _on_leakage(model: pd.Series, labels: Sequence[str]) -> str:
    finding = model["leakage"]["probabilities"]
    if finding["leak"] or model["beats_majority"]:
        return on_leakage(finding, "Its probabilities", labels)
    return f"Its leakage says little about a model that works. {figures(finding)}"


def _on_logits(models: pd.DataFrame) -> list[str]:
    rises = [
        f"{label(name)} (AUROC {own['logits']['auroc']:.2f}, against "
        f"{own['probabilities']['auroc']:.2f})"
        for name, own in models["leakage"].items()
        if logits_leak_more(own)
    ]
    return [f"Never expose the logits of {', '.join(rises)}: they leak more."] if rises else []


def on_mistakes(model: pd.Series) -> list[str]:
    lines = []
    if missed := model["missed"]:
        lines.append(f"On the held-out rows it never predicts {listed(missed)}.")
    if model["worst_group_high"] < model["accuracy"] - WEAK_GROUP:
        lines.append(
            f"Look at its worst group before you deploy it: on {model['worst_group']}, it is right "
            f"{model['worst_group_accuracy']:.0%} of the time."
        )
    return lines
