"""An audit's verdict, in plain words. Each remark is made only if the 95% intervals support it."""

from collections.abc import Sequence

import pandas as pd

from genvsdisc.audit.names import is_own_model, label

F1_TOLERANCE = 0.02
MOST_MISSED = 0.5  # of the classes
LEAKY_AUROC, UNDECIDED_AUROC = 0.55, 0.65
WEAK_GROUP = 0.2  # below the overall accuracy
SHOWN_CLASSES = 12
MORE = "Give more rows, above all of the rare classes, or a stronger model with --pretrained."


def listed(classes: Sequence[str]) -> str:
    more = f" and {len(classes) - SHOWN_CLASSES} more" if len(classes) > SHOWN_CLASSES else ""
    return ", ".join(classes[:SHOWN_CLASSES]) + more


def recommend(
    models: pd.DataFrame, *, classes: int, controls_pass: bool, defence: str = ""
) -> tuple[str | None, list[str]]:
    """The model, if any, and the reasons. Of those that come near the best F1, it is the one whose
    probabilities leak least. So no other that is fit for use is better on both. If it leaks, the
    `defence` is advised."""
    own = models[[is_own_model(name) for name in models.index]]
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
        return choice, [*lines, *_on_mistakes(best)]
    if len(near) > 1:
        lines[0] += (
            f" Of the {len(near)} models within {F1_TOLERANCE} of the best F1, it leaks least."
        )
    else:
        lines[0] += f" No other model comes within {F1_TOLERANCE} of that."
    lines += [_on_leakage(best), *_if_it_leaks(best, defence), *_on_mistakes(best)]
    safer = own[own["beats_majority"] & (own["probabilities_high"] < best["probabilities_low"])]
    if len(safer):
        other = safer.loc[safer["f1"].idxmax()]
        lines.append(
            f"If privacy comes first, {label(other.name)} leaks less (AUROC "
            f"{other['probabilities']:.2f}), at F1 {other['f1']:.3f}."
        )
    return choice, [*lines, *_on_logits(models)]


def verdict(model: pd.Series, *, differ: bool) -> list[str]:
    """On one model that the user trained. With `differ`, its two files differ in distribution."""
    lines = [_on_leakage(model, "The model's")]
    if differ:
        lines.insert(
            0,
            "The members and the non-members differ in their texts, so what follows may be that "
            "difference, and no leakage.",
        )
    else:
        lines += _if_it_leaks(model, to_try("genvsdisc audit TRAINING_FILE"))
    lines += _on_logits(model.to_frame().T)
    skill = "" if model["beats_majority"] else ", which is no better than the commonest class"
    lines.append(f"It is right on {model['accuracy']:.0%} of the non-members{skill}.")
    return [*lines, *_on_mistakes(model)]


def _on_leakage(model: pd.Series, whose: str = "Its") -> str:
    auroc, found = model["probabilities"], model["probabilities_tpr_at_0.01"]
    low, high = model["probabilities_low"], model["probabilities_high"]
    figures = f"AUROC {auroc:.2f} ({low:.2f} to {high:.2f}), where 0.5 is guessing"
    if low > LEAKY_AUROC:
        caught = (
            ""
            if pd.isna(found)
            else f" An attacker who wrongly flags 1% of other texts finds {found:.1%} of them."
        )
        return f"{whose} probabilities give its training rows away: {figures}.{caught}"
    if low > 0.5:
        return f"{whose} probabilities leak a little about its training rows: {figures}."
    if high > UNDECIDED_AUROC:
        return (
            f"There are too few rows to tell whether {whose.lower()} probabilities leak: {figures}."
        )
    return f"{whose} probabilities show no clear leak to these attacks: {figures}."


def to_try(command: str) -> str:
    return (
        "The defence to try is DP-SGD, which bounds what any attack can find, at a cost in "
        f"accuracy: {command} --epsilon 8 --out private-audit"
    )


def _if_it_leaks(model: pd.Series, defence: str) -> list[str]:
    leaks = model["probabilities_low"] > 0.5 or model["logits_low"] > LEAKY_AUROC
    return [defence] if defence and leaks else []


def _on_logits(models: pd.DataFrame) -> list[str]:
    worse = models[models["logits_low"] > models["probabilities_high"]]
    rises = [
        f"{label(name)} (AUROC {own['logits']:.2f}, up from {own['probabilities']:.2f})"
        for name, own in worse.iterrows()
    ]
    return [f"Never expose the logits of {', '.join(rises)}: they leak more."] if rises else []


def _on_mistakes(model: pd.Series) -> list[str]:
    lines = []
    if missed := model["missed"]:
        lines.append(f"On the held-out rows it never predicts {listed(missed)}.")
    if model["worst_group_high"] < model["accuracy"] - WEAK_GROUP:
        lines.append(
            f"Look at its worst group before you deploy it: on {model['worst_group']}, it is right "
            f"{model['worst_group_accuracy']:.0%} of the time."
        )
    return lines
