"""An exported model's card. That of a private one holds nothing that its epsilon does not cover."""

from typing import Any

from genvsdisc import __version__
from genvsdisc.audit import private
from genvsdisc.audit.candidates import description, title
from genvsdisc.data.rows import LEAST_TERM_ROWS
from genvsdisc.errors import listed
from genvsdisc.models.registry import PARADIGM_OF
from genvsdisc.plotting.table import Block, Table, markdown


def card(audit: dict[str, Any], name: str, kind: str, *, names_groups: bool = False) -> str:
    usage = (
        "To use it, from this folder: `genvsdisc predict . texts.csv` for a file of yours, or "
        '`genvsdisc.api.load(".").predict(["a text"])`.'
    )
    if kind == "stock":
        usage += " `AutoModelForSequenceClassification` and `AutoTokenizer` load it as well."
    base = audit["models"][name].get("base")
    facts = [
        f"{' '.join(description(name, base))} Its classes: {listed(audit['labels'])}. Its "
        f"probabilities are calibrated. It was made by genvsdisc {__version__} "
        f"on {audit['created'][:10]}{f', from {base}' if base else ''}."
    ]
    if names_groups:
        facts.append("It holds the names of its training rows' groups, but needs none to predict.")
    if audit["epsilon"]:
        fixed = name == audit["recommendation"]["paradigm"]
        facts += private.on_card(audit["privacy"][name], fixed=fixed)
    else:
        facts += _on_utility(audit, audit["models"][name])
    text = "\n\n".join(
        [f"# Text classifier: {markdown(title(name, base))}", *map(markdown, facts), usage]
    )
    return text + ("\n" if audit["epsilon"] else f"\n\n## Leakage\n\n{_leakage(audit, name)}")


def _on_utility(audit: dict[str, Any], own: dict[str, Any]) -> list[str]:
    mean = (
        f", as means over {audit['seeds']} seeds"
        if audit["seeds"] > 1 and not own.get("setting")
        else ""
    )
    lines = [
        f"On {audit['rows']['nonmember']:,} held-out rows its accuracy is {own['accuracy']:.3f}, "
        f"and its weighted F1 {own['f1']:.3f}{mean}."
    ]
    if "judged_rows" in own:  # an audit by an earlier release has none of these
        lines.append(
            f"Its calibration error there is {own['calibration_error']:.3f}. On all "
            f"{own['judged_rows']:,} rows that it was judged on, its accuracy is "
            f"{own['judged_accuracy']:.3f}."
        )
    if not own["beats_majority"]:
        lines.append("That is not clearly better than always answering the commonest class.")
    if own["worst_group"] is None:
        lines.append("No group has enough rows to be judged.")
    else:
        lines.append(
            f"Its worst group is {own['worst_group']}, with an accuracy of "
            f"{own['worst_group_accuracy']:.3f}."
        )
    lines.append(f"Classes that it never predicted: {listed(own['missed']) or 'none'}.")
    return [
        f"It was trained on {own['trained_rows']:,} rows of {audit['source']}. The audit's rows "
        f"have the digest {audit['digest'][:16]}.",
        " ".join(lines),
    ]


def _leakage(audit: dict[str, Any], name: str) -> str:
    own = audit["models"][name]
    scorings = [x for key, x in audit["models"].items() if PARADIGM_OF.get(key, key) == name]
    raw = max((x["leakage"]["logits"] for x in scorings), key=lambda x: (x["leak"], x["auroc"]))
    seen = {"What predict returns": own["leakage"]["probabilities"], "Logits": raw}
    rows = [
        [
            exposure,
            "yes" if finding["leak"] else "none was found",
            "{:.3f} ({:.3f} to {:.3f})".format(finding["auroc"], *finding["auroc_ci"]),
            f"{finding['found']:,}",
            f"{finding['chance']:,}",
            finding["attack"],
        ]
        for exposure, finding in seen.items()
    ]
    header = ["The attacker sees", "A leak?", "AUROC (95% interval)"]
    header += ["Found at 1% false positives", "By chance", "Attack"]
    caption = (
        f"How well a membership inference attack told {own['attacked_rows']:,} training rows from "
        f"{audit['rows']['nonmember']:,} other rows of the same classes. An AUROC of 0.5 is "
        "guessing."
    )
    notes = [
        "These figures are for an attacker who only asks the model, and not for one who has this "
        "folder. The weights may reveal more, and so may a stronger attack. Only a model from "
        "an audit with --epsilon has a bound that holds for anyone.",
    ]
    if rare := own.get("rare_groups"):
        notes.append(
            f"On the rare groups' rows, the loss attack has an AUROC of {rare['auroc']:.3f}."
        )
    if not own.get("base"):
        notes.append(f"No term in its vocabulary is from fewer than {LEAST_TERM_ROWS} of the rows.")
    if not audit["controls_pass"]:
        notes.append("A control failed, so these figures cannot be trusted.")
    return Table(caption, header, [Block("", rows)]).markdown(notes)
