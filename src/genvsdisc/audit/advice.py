"""An audit's advice, in plain words. A remark is made only if a test supports it."""

from collections.abc import Sequence

import pandas as pd

from genvsdisc.attacks.findings import logits_leak_more
from genvsdisc.attacks.verdict import figures, on_leakage
from genvsdisc.audit.candidates import is_own_model
from genvsdisc.errors import listed
from genvsdisc.store.specs.results import LEAST_JUDGED

F1_TOLERANCE, GROUP_TOLERANCE = 0.005, 0.01
MOST_MISSED = 0.5  # of the classes
WEAK_GROUP = 0.2  # below the overall accuracy
MORE = "Give more rows, above all of the rare classes, or a stronger model with --pretrained."


def _best(models: pd.DataFrame, column: str, tolerance: float) -> pd.DataFrame:
    return models[models[column] >= models[column].max() - tolerance]


def recommend(
    models: pd.DataFrame,
    labels: Sequence[str],
    *,
    controls_pass: bool,
    grouped: bool = False,
    defence: str = "",
) -> tuple[str | None, list[str]]:
    """The model, if any, and the reasons. If the user named groups, only the models with about the
    best worst group are in the running. Of those with about the best F1, it is the one whose
    probabilities leak least. If it leaks, the `defence` is advised."""
    classes, own = len(labels), models[[is_own_model(name) for name in models.index]]
    # A model that treats rare groups fairly may lose to the commonest class, and still be of use.
    own = own.assign(works=own["beats_majority"] | (own["learned"] & grouped))
    own = own.assign(fit=own["works"] & (own["missed"].map(len) < MOST_MISSED * classes))
    running, weighs = own, grouped and own.loc[own["fit"], "smoothed_worst_group"].max() > 0
    if weighs:
        running = _best(own[own["fit"]], "smoothed_worst_group", GROUP_TOLERANCE)
    near = _best(running, "cautious_f1", F1_TOLERANCE)
    near = near[near["fit"]] if near["fit"].any() else near.nlargest(1, "cautious_f1")
    by = ["probabilities", "cautious_f1"] if controls_pass else ["cautious_f1"]
    best = near.sort_values(by, ascending=[name == "probabilities" for name in by]).iloc[0]
    choice, name = str(best.name), best["title"]
    if not best["works"]:
        return None, [
            f"Ship none of these. The most accurate, {name}, does not beat always answering the "
            f"commonest class by more than chance would. {MORE}",
            "A model that has learned more may leak more than these do.",
        ]
    if not best["fit"]:
        return None, [
            f"Ship none of these. Even the most accurate, {name}, never predicts "
            f"{len(best['missed'])} of the {classes} classes: {listed(best['missed'])}. {MORE}"
        ]
    lines = [
        f"Use {name}. It is right on {best['judged_accuracy']:.0%} of {best['judged_rows']:,} "
        f"rows that it had not seen, with a weighted F1 of {best['judged_f1']:.3f}."
    ]
    if weighs:
        lines += _on_groups(best, own.loc[own["cautious_f1"].idxmax()], trusted=controls_pass)
    elif len(near) > 1 and controls_pass:
        lines[0] += f" Of the {len(near)} models with about the best F1, it leaks least."
    else:
        lines[0] += " That is the best F1, allowing for the number of rows."
    if grouped and not weighs:
        lines.append(
            f"The groups played no part: either none has {LEAST_JUDGED} unseen rows, or every "
            "model fails one entirely. Give more rows, or merge values."
        )
    if not controls_pass:
        lines.append(
            "A control failed, so the leakage cannot be trusted and plays no part. The held-out "
            "rows may differ in kind from the others. Unless you gave them with --test, get "
            "another split by adding --config roles='{seed: 1}'."
        )
        return choice, [*lines, *on_mistakes(best)]
    advised = defence and any(finding["leak"] for finding in best["leakage"].values())
    lines += [_on_leakage(best, labels), *([defence] if advised else []), *on_mistakes(best)]
    safer = own[own["works"] & (own["probabilities_high"] < best["probabilities_low"])]
    if len(safer):
        other = safer.loc[safer["cautious_f1"].idxmax()]
        lines.append(
            f"If privacy comes first, {other['title']} leaks less (AUROC "
            f"{other['probabilities']:.2f}), at F1 {other['judged_f1']:.3f}."
        )
    return choice, [*lines, *_on_logits(models)]


def _rare_leak(model: pd.Series) -> str:
    rare = model["rare_groups"]
    return "{:.2f} ({:.2f} to {:.2f})".format(rare["auroc"], *rare["auroc_ci"])


def _on_groups(best: pd.Series, accurate: pd.Series, *, trusted: bool) -> list[str]:
    """What the choice for the worst group gains and costs, against the model with the best F1."""
    gain = (
        "It was chosen for its worst group, where a smoothed estimate of its accuracy is "
        f"{best['smoothed_worst_group']:.0%}. As measured, it is right on "
        f"{best['worst_group_accuracy']:.0%} of the {best['worst_group_rows']:,} unseen rows of "
        f"{best['worst_group']}."
    )
    if best.name == accurate.name:
        cost = "The choice costs no accuracy, since it also has the best F1."
    else:
        points = 100 * (accurate["judged_accuracy"] - best["judged_accuracy"])
        cost = (
            f"The choice costs {max(0, points):.1f} points of accuracy against "
            f"{accurate['title']}, which has the best F1, and whose estimate is "
            f"{accurate['smoothed_worst_group']:.0%}."
        )
    if not trusted:
        return [f"{gain} {cost}"]
    leak = (
        "What the rare groups' rows leak was not measured. Either no group is rare, or under 10 "
        "of their rows are held out, or there are over 400 groups."
    )
    if best["rare_groups"]:
        leak = (
            "On the rows of the rare groups, the loss attack has an AUROC of "
            f"{_rare_leak(best)}, where 0.5 is guessing."
        )
        if accurate["rare_groups"] and best.name != accurate.name:
            leak += f" With {accurate['title']} it has {_rare_leak(accurate)}."
    return [f"{gain} {cost}", leak]


def on_private_choice(model: pd.Series, labels: Sequence[str], *, trusted: bool) -> list[str]:
    """A choice by the rows would reveal something of them, so this one is made beforehand."""
    name = model["title"]
    why = "A private audit always names this model, so the choice reveals nothing."
    if model["beats_majority"] and len(model["missed"]) < MOST_MISSED * len(labels):
        first = f"Use {name}. It is right on {model['accuracy']:.0%} of new texts"
    else:
        first = (
            f"{name} is the model to export, but it is not worth shipping: privacy needs more "
            f"rows. It is right on {model['accuracy']:.0%} of new texts, against "
            f"{model['majority_accuracy']:.0%} for the commonest class"
        )
    first += f", with a weighted F1 of {model['f1']:.3f}. {why}"
    leakage = (
        _on_leakage(model, labels)
        if trusted
        else "A control failed, so the leakage cannot be trusted."
    )
    return [first, leakage, *on_mistakes(model)]


def to_try(command: str | None) -> str:
    how = f": {command}" if command else "."
    return (
        "The defence to try is differential privacy, which bounds what any attack can find, at a "
        f"cost in accuracy{how}"
    )


def _on_leakage(model: pd.Series, labels: Sequence[str]) -> str:
    finding = model["leakage"]["probabilities"]
    if finding["leak"] or model["beats_majority"]:
        return on_leakage(finding, "Its probabilities", labels)
    return f"Its leakage says little about a model that works. {figures(finding)}"


def _on_logits(models: pd.DataFrame) -> list[str]:
    rises = [
        f"{title} (AUROC {own['logits']['auroc']:.2f}, against {own['probabilities']['auroc']:.2f})"
        for title, own in zip(models["title"], models["leakage"], strict=True)
        if logits_leak_more(own) and own["logits"]["auroc"] > own["probabilities"]["auroc_ci"][1]
    ]
    return [f"Never expose the logits of {'; '.join(rises)}: they leak more."] if rises else []


def on_mistakes(model: pd.Series) -> list[str]:
    lines = []
    if missed := model["missed"]:
        lines.append(f"On rows that it had not seen, it never predicts {listed(missed)}.")
    if model["worst_group_high"] < model["accuracy"] - WEAK_GROUP:
        lines.append(
            f"Look at its worst group before you deploy it: on {model['worst_group']}, it is right "
            f"{model['worst_group_accuracy']:.0%} of the time."
        )
    return lines
