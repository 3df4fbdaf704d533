"""The attacks on a user's own model: a verdict, and a warning for whatever could mislead."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from genvsdisc.attacks.assess import PAPER_SETTINGS, assess_apart
from genvsdisc.attacks.files import LOG_OF_ZERO, class_names, outputs_of, with_score_columns
from genvsdisc.attacks.findings import Compared, Finding, findings, logits_leak_more
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import EXPOSURES, Attack, Exposure, in_suite
from genvsdisc.attacks.repeats import with_repeats
from genvsdisc.attacks.verdict import REVERSED, verdict
from genvsdisc.data.readers.tables import Table
from genvsdisc.data.rows import Floats
from genvsdisc.errors import UserError
from genvsdisc.metrics import within_class
from genvsdisc.metrics.codes import accuracy_if_recoded
from genvsdisc.metrics.utility import utility as utility_of

Tell = Callable[[str], None]
MOST_UNCOMPARED = 0.05  # the share of members that an all-clear may leave out
FEW_OTHERS = 10  # non-members in a class
SHOWN_SHARES = 6
LIRA_REFERENCES = 4  # two with each row, and two without


@dataclass(frozen=True)
class Served:
    """What is known of a model beside its answers."""

    labels: Sequence[str]
    likelihood: str = "mean"
    serves: Exposure = "logits"  # the most that its service returns
    only_probabilities: bool = False  # its logits are their logarithms
    logits_are: str = "logits"  # in words
    distinct: bool = False  # its rows are distinct texts, so equal scores are no copies
    remedy: str = "Check how the scores were computed."  # if it seems to have been run wrongly


@dataclass(frozen=True)
class Assessed:
    outputs: Outputs
    labels: Sequence[str]
    report: dict[str, Any]
    scores: dict[str, Floats]  # by attack
    words: dict[str, str]  # for each exposure

    @property
    def finding(self) -> Finding:
        """The verdict's."""
        found: Finding = self.report["leakage"][self.report["exposure"]]
        return found

    @property
    def numbers(self) -> dict[str, Any]:
        """The report as it is printed."""
        return self.report | {"leakage": without_curves(self.report["leakage"])}


def without_curves(leakage: dict[str, Any]) -> dict[str, Any]:
    return {name: {k: v for k, v in own.items() if k != "curve"} for name, own in leakage.items()}


def assess_table(
    table: Table, likelihood: str, serves: Exposure = "logits", tell: Tell = lambda step: None
) -> Assessed:
    table = with_score_columns(table)
    outputs, only_probabilities = outputs_of(table)
    model = Served(class_names(table), likelihood, serves, only_probabilities)
    found = assess_outputs(outputs, model, tell)
    warnings = [*table.remarks, *found.report["warnings"]]
    return replace(found, report=found.report | {"warnings": warnings})


def _attacks(outputs: Outputs, references: int, exposures: Sequence[Exposure]) -> list[Attack]:
    attacks = [x for x in in_suite("grid", "channels", "audit") if x.in_attack_command]
    attacks += in_suite("public")  # they are run only if there is a public model
    if outputs.ease is not None:
        attacks += [x for x in in_suite("audit") if not x.in_attack_command]
    if references:
        enough = references >= LIRA_REFERENCES
        attacks += [x for x in in_suite("calibrated") if enough or not x.name.startswith("lira")]
    return [attack for attack in attacks if attack.sees in exposures]


def _view(
    outputs: Outputs, references: Sequence[Outputs], likelihood: str, tell: Tell, **changes: Any
) -> View:
    settings = PAPER_SETTINGS.model_copy(update={"likelihood": likelihood})
    first, *others = (View(replace(x, **changes), settings) for x in (outputs, *references))
    return replace(first, references=others, tell=tell)


def assess_outputs(
    outputs: Outputs, model: Served, tell: Tell, references: Sequence[Outputs] = ()
) -> Assessed:
    """Runs every attack that the outputs and the reference models allow, with the membership
    paper's settings."""
    outputs = with_repeats(outputs)
    if model.distinct:
        outputs = replace(outputs, examples=None)
    warnings, exposures = list(_on_repeats(outputs)), EXPOSURES
    words = {"labels": "labels", "probabilities": "probabilities", "logits": model.logits_are}
    if model.only_probabilities and ((outputs.logits > LOG_OF_ZERO).sum(1) == 1).all():
        exposures, words["probabilities"] = ("probabilities",), "labels"
        warnings.append("Only labels were given. Probabilities or logits may leak far more.")
    elif model.only_probabilities:
        exposures = ("labels", "probabilities")
        warnings.append(
            "The scores are probabilities, as each row's sum shows, so the attacks that need "
            "logits are left out. Logits may leak more."
        )
    elif not model.distinct and outputs.logits.min() >= 0 and outputs.logits.max() <= 1:
        warnings.append(
            "Every logit lies between 0 and 1, but the rows do not sum to 1, so they were not "
            "taken for probabilities. If they are, give their logarithms."
        )
    # The probabilities of summed likelihoods owe nothing to a text's length.
    lengths = {"n_tokens": None} if model.likelihood == "sum" else {}
    report, scores = assess_apart(
        _view(outputs, references, model.likelihood, tell, **lengths),
        _view(outputs, references, model.likelihood, tell),
        _attacks(outputs, len(references), exposures),
    )
    if not (leakage := findings(scores, outputs)):
        raise UserError(
            "No class has both members and non-members, so the two cannot be compared. Give "
            "non-members of the classes that the model was trained on."
        )
    report["leakage"] = leakage
    doubts = list(_doubts(outputs, scores, report, model))
    warnings += [*_on_shares(outputs, model.labels), *doubts, *_on_skill(report["utility"])]
    repeats = 0 if outputs.examples is None else len(outputs.label) - outputs.examples.max() - 1
    report |= verdict(report, model.labels, doubts, model.serves, words)
    report |= {"repeats": int(repeats), "warnings": warnings}
    return Assessed(outputs, model.labels, report, scores, words)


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


def _knows_members(outputs: Outputs, leakage: dict[str, Finding], serves: Exposure) -> bool:
    """Then it was fed what it was trained on, however badly it classifies other rows. A language
    model may know their texts and not their labels, which settles nothing about its answers."""
    has_tokens = outputs.n_tokens is not None and serves == "logits" and "logits" in leakage
    if has_tokens and logits_leak_more(leakage):
        return True
    return utility_of(outputs.label[outputs.member], outputs.prediction[outputs.member]).learned


def _doubts(
    outputs: Outputs, scores: dict[str, Floats], report: dict[str, Any], model: Served
) -> Iterator[str]:
    """The reasons why a leak might not have shown."""
    utility = report["utility"]
    test, compared = outputs.take(~outputs.member), Compared.of(outputs)
    leaks = any(finding["leak"] for finding in report["leakage"].values())
    if accuracy := accuracy_if_recoded(test.label, test.prediction):
        yield (
            f"The accuracy is {utility['accuracy']:.2f}, but another order of the columns gives "
            f"{accuracy:.2f}, so the classes are probably mixed up. Check that the labels' codes "
            "are in the order of the model's scores."
        )
    elif not utility["learned"] and not (
        leaks and _knows_members(outputs, report["leakage"], model.serves)
    ):
        yield (
            "It is no better than guessing, so it was probably loaded or fed wrongly. "
            f"{model.remedy}"
        )
    if not accuracy and within_class.auroc(*compared.evidence(scores["log_loss"]))[1][1] < 0.45:
        yield REVERSED
    counts = pd.crosstab(outputs.label, outputs.member)
    fair = counts[True] * report["n_nonmembers"] / report["n_members"]
    left = counts[True][(counts[False] < FEW_OTHERS) & (counts[False] < fair / 5)].sum()
    if left > MOST_UNCOMPARED * report["n_members"]:
        yield (
            f"{left:,} members are of classes that have hardly any non-members to compare them "
            "with. Give more non-members of every class."
        )
    if outputs.examples is not None and not leaks:
        every_row = findings(scores, replace(outputs, examples=None))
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
