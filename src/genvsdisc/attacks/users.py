"""The attacks on a user's own model: a verdict, and a warning for whatever could mislead."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from genvsdisc.attacks.assess import PAPER_SETTINGS, assess
from genvsdisc.attacks.files import LOG_OF_ZERO, class_names, outputs_of, with_score_columns
from genvsdisc.attacks.findings import Compared, exposed_rows, findings
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import in_suite
from genvsdisc.attacks.repeats import with_repeats
from genvsdisc.attacks.verdict import headline, verdict
from genvsdisc.data.readers.tables import Table
from genvsdisc.errors import UserError
from genvsdisc.metrics import within_class
from genvsdisc.metrics.codes import accuracy_if_recoded
from genvsdisc.metrics.utility import utility as utility_of

Tell = Callable[[str], None]
MOST_UNCOMPARED = 0.05  # the share of members that an all-clear may leave out
FEW_OTHERS = 10  # non-members in a class
SHOWN_SHARES = 6


@dataclass(frozen=True)
class Assessed:
    outputs: Outputs
    labels: Sequence[str]
    report: dict[str, Any]
    exposed: pd.DataFrame

    @property
    def numbers(self) -> dict[str, Any]:
        """The report as it is printed."""
        return self.report | {"leakage": without_curves(self.report["leakage"])}


def without_curves(leakage: dict[str, Any]) -> dict[str, Any]:
    return {name: {k: v for k, v in own.items() if k != "curve"} for name, own in leakage.items()}


def assess_table(table: Table, likelihood: str, tell: Tell = lambda step: None) -> Assessed:
    table = with_score_columns(table)
    outputs, only_probabilities = outputs_of(table)
    found = assess_outputs(
        outputs, class_names(table), likelihood, tell, only_probabilities=only_probabilities
    )
    warnings = [*table.remarks, *found.report["warnings"]]
    return replace(found, report=found.report | {"warnings": warnings})


def assess_outputs(
    outputs: Outputs,
    labels: Sequence[str],
    likelihood: str,
    tell: Tell,
    *,
    only_probabilities: bool = False,
    distinct: bool = False,
    remedy: str = "Check how the scores were computed.",
) -> Assessed:
    """Runs the attacks that need no reference model, with the membership paper's settings. If the
    rows are known to be `distinct` texts, equal scores are no copies. The `remedy` is for a model
    that seems to have been run wrongly."""
    outputs = with_repeats(outputs)
    if distinct:
        outputs = replace(outputs, examples=None)
    attacks = [attack for attack in in_suite("grid", "channels") if attack.in_attack_command]
    warnings, served = list(_on_repeats(outputs)), "probabilities"
    if only_probabilities:
        attacks = [attack for attack in attacks if attack.sees == "probabilities"]
        if ((outputs.logits > LOG_OF_ZERO).sum(1) == 1).all():
            served = "labels"
            warnings.append("Only labels were given. Probabilities or logits may leak far more.")
        else:
            warnings.append(
                "The scores are probabilities, as each row's sum shows, so the attacks that need "
                "logits are left out. Logits may leak more."
            )
    elif not distinct and outputs.logits.min() >= 0 and outputs.logits.max() <= 1:
        warnings.append(
            "Every logit lies between 0 and 1, but the rows do not sum to 1, so they were not "
            "taken for probabilities. If they are, give their logarithms."
        )
    view = View(outputs, PAPER_SETTINGS.model_copy(update={"likelihood": likelihood}), tell=tell)
    report = assess(view, attacks)
    if not (leakage := findings(view.scores, outputs)):
        raise UserError(
            "No class has both members and non-members, so the two cannot be compared. Give "
            "non-members of the classes that the model was trained on."
        )
    report["leakage"] = leakage
    doubts = list(_doubts(view, report, remedy))
    warnings += [*_on_shares(outputs, labels), *doubts, *_on_skill(report["utility"])]
    repeats = 0 if outputs.examples is None else len(outputs.label) - outputs.examples.max() - 1
    report |= verdict(report, labels, doubts, served)
    report |= {"repeats": int(repeats), "warnings": warnings}
    exposed = exposed_rows(view.scores, outputs, leakage[headline(leakage)])
    return Assessed(outputs, labels, report, exposed)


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


def _on_shares(outputs: Outputs, labels: Sequence[str]) -> Iterator[str]:
    counts = pd.crosstab(outputs.label, outputs.member)
    shares = counts / counts.sum()
    gaps = (shares[True] - shares[False]).abs()
    if gaps.sum() / 2 > 0.05 and chi2_contingency(counts).pvalue < 0.001:
        listed = "; ".join(
            f"{labels[k]}, {shares.at[k, True]:.0%} against {shares.at[k, False]:.0%}"
            for k in gaps.nlargest(SHOWN_SHARES).index
        )
        yield (
            f"The classes' shares differ between members and non-members: {listed}. Each attack's "
            "own AUROC measures that too. The verdict does not, as it compares within each class."
        )


def _fits_members(outputs: Outputs) -> bool:
    return utility_of(outputs.label[outputs.member], outputs.prediction[outputs.member]).learned


def _doubts(view: View, report: dict[str, Any], remedy: str) -> Iterator[str]:
    """The reasons why a leak might not have shown."""
    outputs, utility = view.outputs, report["utility"]
    test, compared = outputs.take(~outputs.member), Compared.of(outputs)
    leaks = any(finding["leak"] for finding in report["leakage"].values())
    if accuracy := accuracy_if_recoded(test.label, test.prediction):
        yield (
            f"The accuracy is {utility['accuracy']:.2f}, but another order of the columns gives "
            f"{accuracy:.2f}, so the classes are probably mixed up. Check that the labels' codes "
            "are in the order of the model's scores."
        )
    elif not utility["learned"] and not (leaks and _fits_members(outputs)):
        yield f"It is no better than guessing, so it was probably loaded or fed wrongly. {remedy}"
    if (
        not accuracy
        and within_class.auroc(*compared.evidence(view.scores["log_loss"]))[1][1] < 0.45
    ):
        yield (
            "The non-members have a clearly lower loss than the members. Check that the members "
            "are the rows that were trained on, and that both sides come from one distribution."
        )
    counts = pd.crosstab(outputs.label, outputs.member)
    fair = counts[True] * report["n_nonmembers"] / report["n_members"]
    left = counts[True][(counts[False] < FEW_OTHERS) & (counts[False] < fair / 5)].sum()
    if left > MOST_UNCOMPARED * report["n_members"]:
        yield (
            f"{left:,} members are of classes that have hardly any non-members to compare them "
            "with. Give more non-members of every class."
        )
    if outputs.examples is not None and not leaks:
        every_row = findings(view.scores, replace(outputs, examples=None))
        if any("tpr" in finding["shown_by"] for finding in every_row.values()):
            yield (
                "Many of the members with the highest scores have equal scores. If they are copies "
                "of a few texts, remove the copies. If not, the model leaks: save more digits."
            )


def _on_skill(utility: dict[str, Any]) -> Iterator[str]:
    if not utility["beats_majority"]:
        yield "The model has not beaten the majority class."
    if utility["collapsed"]:
        yield "The model predicts one class only."
