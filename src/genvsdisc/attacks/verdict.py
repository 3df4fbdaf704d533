"""A finding in plain words. "No clear leak" is said only where a leak would have shown."""

from collections.abc import Mapping, Sequence
from typing import Any

from genvsdisc.attacks.findings import RISK, Finding, logits_leak_more
from genvsdisc.attacks.registry import Exposure

LEAKY_AUROC, UNDECIDED_AUROC = 0.55, 0.65
ERROR_RATE = (
    "Each attack is tested by its AUROC and by the members among its highest scores, within each "
    f"class. A model that leaks nothing is said to leak in at most {RISK:.0%} of audits, though "
    "the best attack is picked."
)
REVERSED = (
    "The non-members have a clearly lower loss than the members, so the two may be swapped. Check "
    "that the members are the rows that were trained on, and that both sides come from one "
    "distribution."
)


def can_clear(finding: Finding) -> bool:
    """Whether there are enough rows for the lack of a leak to mean something."""
    return finding["tpr"] is not None and finding["auroc_ci"][1] <= UNDECIDED_AUROC


def decision(finding: Finding, *, doubtful: bool) -> dict[str, Any]:
    """`leak` is None where the audit cannot tell."""
    undecided = not finding["leak"] and (doubtful or not can_clear(finding))
    return {"leak": None if undecided else finding["leak"], "strongest": finding["attack"]}


def figures(finding: Finding) -> str:
    low, high = finding["auroc_ci"]
    return (
        f"The attack {finding['attack']} has an AUROC of {finding['auroc']:.2f} ({low:.2f} to "
        f"{high:.2f}), where 0.5 is guessing. While it wrongly flags at most 1% of other texts, it "
        f"finds {finding['found']:,} of {finding['members']:,} training rows "
        f"({finding['found'] / finding['members']:.1%}), where chance would find "
        f"{finding['chance']:,}."
    )


def on_leakage(finding: Finding, subject: str, labels: Sequence[str]) -> str:
    """The `subject` is plural, as in "Its probabilities"."""
    if not finding["leak"] and not can_clear(finding):
        claim = f"There are too few rows to tell whether {subject.lower()} leak."
    elif not finding["leak"]:
        claim = (
            f"{subject} show no clear leak to these attacks. About {finding['detectable']:,} fully "
            "exposed rows would have shown, but fewer might not."
        )
    elif finding["only_class"] is not None:
        claim = (
            f"{subject} leak about the training rows of the class {labels[finding['only_class']]}."
        )
    elif finding["auroc_ci"][0] > LEAKY_AUROC:
        claim = f"{subject} give its training rows away."
    elif "tpr" in finding["shown_by"] and finding["found"] >= 1.5 * finding["chance"]:
        claim = f"{subject} leak: they give some of its training rows away."
    else:
        claim = f"{subject} leak a little about its training rows."
    return f"{claim} {figures(finding)}"


def headline(leakage: dict[str, Finding], serves: Exposure = "logits") -> Exposure:
    """The exposure that the verdict on a user's own model is about."""
    if serves == "labels" and serves in leakage:
        return serves
    return "logits" if serves == "logits" and logits_leak_more(leakage) else "probabilities"


def verdict(
    report: dict[str, Any],
    labels: Sequence[str],
    doubts: Sequence[str],
    serves: Exposure,
    words: Mapping[str, str],
) -> dict[str, Any]:
    """On a user's own model. `words` names each exposure. With `doubts` on how it was scored, a
    leak still counts, but the lack of one does not."""
    leakage, utility = report["leakage"], report["utility"]
    exposure = headline(leakage, serves)
    finding = leakage[exposure]
    if REVERSED in doubts:  # a learned attack would tell swapped sides apart just as well
        finding = finding | {"leak": False}
    lines = [on_leakage(finding, f"The model's {words[exposure]}", labels), *doubts]
    if doubts and not finding["leak"]:
        lines = [f"This audit cannot tell whether the model leaks. {doubts[0]}", *doubts[1:]]
        lines.append(figures(finding))
    elif doubts:
        lines.append("So it may leak more than was found.")
    if exposure == "logits":
        other = leakage["probabilities"]
        lines.append(
            f"Never expose the {words[exposure]}: they leak more than the probabilities, whose "
            f"AUROC is {other['auroc']:.2f}."
        )
    skill = "" if utility["beats_majority"] else ", which is no better than the commonest class"
    lines.append(f"It is right on {utility['accuracy']:.0%} of the non-members{skill}.")
    found = {"verdict": lines, "serves": serves, "exposure": exposure, "doubts": list(doubts)}
    return found | decision(finding, doubtful=bool(doubts))
