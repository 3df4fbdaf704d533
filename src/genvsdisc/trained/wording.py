"""What an audit of a trained model says in sentences."""

from typing import Any

from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.attacks.users import Assessed

RARELY = "while wrongly flagging 1 in 100 other texts"
CHANGES = {
    "auroc": ("it leaks less", "it leaks more", "its leakage has not clearly changed"),
    "accuracy": ("less accurate", "more accurate", "about as accurate"),
}


def summary(found: Assessed, references: int) -> str:
    """For someone who will read no further: how many training rows can be found, and by whom."""
    finding, leak, attack = found.finding, found.report["leak"], ATTACKS[found.finding["attack"]]
    seen = found.words[found.report["exposure"]]
    who = f"Someone who can send this model a text and see its {seen}"
    if attack.suite == "calibrated" or (references and attack.name.endswith("_if_hard")):
        who += ", and who tunes the public base on similar texts,"
    elif attack.suite == "public":
        who += ", and who has the public base,"
    of_all = f"{finding['members']:,} texts that it was trained on"
    if leak is None:
        return f"This audit cannot say how many of the {of_all} could be recognised."
    if not leak:
        return f"Our attacks recognised no more than chance would of the {of_all}."
    if finding["tpr"] is None:
        return (
            f"{who} can tell the {of_all} from others better than by guessing. To count them takes "
            "100 other texts."
        )
    if finding["found"] < 1.5 * max(1, finding["chance"]):
        return (
            f"{who} can tell the {of_all} from others better than by guessing, but our attacks "
            f"are sure of hardly any: {finding['found']:,}, {RARELY}."
        )
    share = finding["found"] / finding["members"]
    return f"{who} can recognise {finding['found']:,} of the {of_all} ({share:.0%}), {RARELY}."


def interval(own: dict[str, Any]) -> str:
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(own["change"], *own["change_ci"])


def changed(change: dict[str, Any]) -> str:
    def direction(name: str) -> str:
        low, high = change[name]["change_ci"]
        return CHANGES[name][0 if high < 0 else 1 if low > 0 else 2]

    text = (
        f"Since the earlier audit, {direction('auroc')}: AUROC {interval(change['auroc'])}. It is "
        f"{direction('accuracy')}: {interval(change['accuracy'])}."
    )
    if differ := change["options_differ"]:
        text += f" The audits differ in --{' and --'.join(differ)}, which changes the attack too."
    return text


def lines(numbers: dict[str, Any]) -> list[str]:
    """For a terminal."""
    found = [numbers["summary"], *numbers["verdict"]]
    found += [changed(numbers["change"])] if numbers["change"] else []
    for step in numbers["advice"]:
        found += [f"- {step['text']}", *(f"    {command}" for command in step["commands"])]
    return [*found, *(check["text"] for check in numbers["gate"])]
