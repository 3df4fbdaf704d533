"""The attacks on a user's own table of scores, with a warning for whatever could mislead."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from genvsdisc.attacks.assess import PAPER_SETTINGS, assess
from genvsdisc.attacks.files import outputs_of
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import in_suite
from genvsdisc.attacks.repeats import with_repeats
from genvsdisc.data.readers.tables import Table
from genvsdisc.metrics.codes import accuracy_if_recoded

Tell = Callable[[str], None]


def assess_table(table: Table, likelihood: str) -> dict[str, Any]:
    return without_curves(view_and_report(table, likelihood)[1])


def view_and_report(
    table: Table, likelihood: str, tell: Tell = lambda step: None
) -> tuple[View, dict[str, Any]]:
    outputs, only_probabilities = outputs_of(table)
    view, report = assess_outputs(outputs, likelihood, tell, only_probabilities=only_probabilities)
    return view, report | {"warnings": [*table.remarks, *report["warnings"]]}


def without_curves(report: dict[str, Any]) -> dict[str, Any]:
    attacks = {
        name: {key: value for key, value in result.items() if key != "curve"}
        for name, result in report["attacks"].items()
    }
    return report | {"attacks": attacks}


def assess_outputs(
    outputs: Outputs, likelihood: str, tell: Tell, *, only_probabilities: bool = False
) -> tuple[View, dict[str, Any]]:
    """Runs the attacks that need no reference model, with the membership paper's settings."""
    outputs = with_repeats(outputs)
    attacks = [attack for attack in in_suite("grid", "channels") if attack.in_attack_command]
    warnings = list(_on_repeats(outputs))
    if only_probabilities:
        attacks = [attack for attack in attacks if attack.sees == "probabilities"]
        warnings.append(
            "The scores are probabilities, as each row's sum shows, so the attacks that need "
            "logits are left out. Logits may leak more."
        )
    elif outputs.logits.min() >= 0 and outputs.logits.max() <= 1:
        warnings.append(
            "Every logit lies between 0 and 1, but the rows do not sum to 1, so they were not "
            "taken for probabilities. If they are, give their logarithms."
        )
    settings = PAPER_SETTINGS.model_copy(update={"likelihood": likelihood})
    view = View(outputs, settings, tell=tell)
    report = assess(view, attacks, curves=True)
    repeats = 0 if outputs.examples is None else len(outputs.label) - outputs.examples.max() - 1
    warnings += _on_model(outputs, report)
    return view, report | {"repeats": int(repeats), "warnings": warnings}


def _on_repeats(outputs: Outputs) -> Iterator[str]:
    if outputs.examples is None:
        return
    members, others = (outputs.examples[side] for side in (outputs.member, ~outputs.member))
    if count := sum(len(side) - len(np.unique(side)) for side in (members, others)):
        yield (
            f"{count:,} rows repeat the label and the scores of an earlier row. They are taken for "
            "copies of one example, which count once in the intervals. Remove copies, or if the "
            "scores were rounded, save more digits."
        )
    if count := len(np.intersect1d(members, others)):
        yield (
            f"{count:,} members recur among the non-members, with the same label and scores. A "
            "text on both sides hides leakage: remove from the non-members all that was trained on."
        )


def _on_model(outputs: Outputs, report: dict[str, Any]) -> Iterator[str]:
    utility, test = report["utility"], outputs.take(~outputs.member)
    if accuracy := accuracy_if_recoded(test.label, test.prediction):
        yield (
            f"The accuracy is {utility['accuracy']:.2f}, but another order of the columns gives "
            f"{accuracy:.2f}. Check that the scores' columns are in the order of the labels' "
            "codes; if they are not, the attacks that use the label are wrong too."
        )
    elif not utility["beats_majority"]:
        yield "The model has not beaten the majority class."
    if utility["collapsed"]:
        yield "The model predicts one class only."
    if not accuracy and report["attacks"]["log_loss"]["auroc_ci"][1] < 0.45:
        yield (
            "The non-members have a clearly lower loss than the members. Check that member is 1 "
            "for the rows that were trained on, and that both sides come from one distribution."
        )
