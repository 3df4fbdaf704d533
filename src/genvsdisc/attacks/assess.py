"""Runs attacks on one model's outputs, and measures how well each finds the members."""

import pkgutil
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from genvsdisc.attacks import pairing
from genvsdisc.attacks.crossfit import assign_folds
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import ATTACKS, Attack
from genvsdisc.data.rows import Bools, Floats
from genvsdisc.errors import UserError
from genvsdisc.metrics import roc, within_class
from genvsdisc.metrics.utility import utility
from genvsdisc.store.specs.results import AttackSettings

FPRS = (0.1, 0.01, 0.001)  # the false-positive rates at which the true-positive rate is reported
PAPER_SETTINGS = AttackSettings(
    likelihood="mean", folds=5, trees=100, depth=3, learning_rate=0.1, max_rows=20_000
)


@dataclass(frozen=True)
class Result:
    """How well one attack finds the members of one model."""

    auroc: float
    auroc_ci: tuple[float, float]
    tpr_at_fpr: dict[str, float | None]
    attack_accuracy: float  # balanced, with a threshold that is set on other rows
    auroc_by_class: list[float | None]
    shuffled_auroc: float  # the control: the same attack, with membership assigned at random
    shuffled_auroc_ci: tuple[float, float]
    auroc_by_group: dict[str, float | None]
    curve: list[float | None]  # the true-positive rate at each of `roc.CURVE_FPRS`
    deviations: pairing.Deviations  # empty unless the rows have blocks
    chosen: str | None  # the attack that it took most often, if it chooses among the others


def _applies(attack: Attack, outputs: Outputs) -> bool:
    if attack.suite == "public" and outputs.public is None:
        return False
    return outputs.n_tokens is not None or not attack.needs_likelihoods


def attack_scores(view: View, attacks: Iterable[Attack]) -> dict[str, Floats]:
    """Each row's score under each of the attacks that apply to this model, by name."""
    scores = {}
    for attack in attacks:
        if not _applies(attack, view.outputs):
            continue
        if attack.learned:
            view.tell(f"Fitting {attack.name}")
        function = pkgutil.resolve_name(f"{__package__}.{attack.function}")
        found = function(view)
        if view.outputs.groups is not None:
            found = within_class.placements(found, view.outputs.member, view.outputs.groups)
        scores[attack.name] = view.scores[attack.name] = found
    return scores


def _shuffled(view: View) -> View:
    """The same outputs with membership assigned at random, where an attack should find nothing.
    The seed comes from the logits, so that the controls of different models are independent."""
    seed = zlib.crc32(np.ascontiguousarray(view.logits.round(2) + 0.0).tobytes())  # -0.0 is 0.0
    member = np.random.default_rng(seed).permutation(view.outputs.member)
    outputs = replace(view.outputs, member=member)
    return replace(view, outputs=outputs, tell=lambda step: view.tell(f"{step}, as a control"))


def run_attacks(
    view: View,
    attacks: Iterable[Attack],
    groups: Mapping[str, Bools] = {},
    paired: Mapping[str, Bools] = {},
) -> dict[str, Result]:
    """Each attack's result, by name. The AUROC is also given within each of the `groups`, which
    are named masks over the rows. Within the masks in `paired` it has deviations too."""
    member, label, examples = view.outputs.member, view.outputs.label, view.outputs.examples
    if min(member.sum(), (~member).sum()) < 2:
        raise UserError(
            f"There are {member.sum()} members and {(~member).sum()} non-members. An attack needs "
            "at least 2 of each: give rows that the model was trained on, and rows that it was not."
        )
    scores_by_attack = attack_scores(view, attacks)
    shuffled = _shuffled(view)
    # Only the scores of a learned attack depend on who is said to be a member.
    learned = [ATTACKS[name] for name in scores_by_attack if ATTACKS[name].learned]
    control = shuffled.scores
    control.update(scores_by_attack)
    attack_scores(shuffled, learned)
    folds = assign_folds(member, view.settings.folds, view.outputs.alike)

    def auroc_among(scores: Floats, rows: Bools) -> float | None:
        if 0 < member[rows].sum() < rows.sum():
            return roc.auroc(scores[rows], member[rows])
        return None

    def interval(name: str, scores: Floats, side: Bools) -> tuple[float, float]:
        learned = ATTACKS[name].learned
        return roc.auroc_interval(scores, side, cross_fitted=learned, examples=examples)

    def deviations(name: str, scores: Floats) -> pairing.Deviations:
        if view.outputs.blocks is None:
            return {}
        return pairing.of_attack(scores, view.outputs, paired, cross_fitted=ATTACKS[name].learned)

    return {
        name: Result(
            auroc=roc.auroc(scores, member),
            auroc_ci=interval(name, scores, member),
            tpr_at_fpr={str(fpr): roc.tpr_at_fpr(scores, member, fpr) for fpr in FPRS},
            attack_accuracy=roc.held_out_accuracy(scores, member, folds),
            auroc_by_class=[auroc_among(scores, label == k) for k in range(view.logits.shape[1])],
            auroc_by_group={group: auroc_among(scores, rows) for group, rows in groups.items()},
            curve=roc.tprs_at(scores, member, roc.CURVE_FPRS),
            deviations=deviations(name, scores),
            chosen=view.chosen.get(name),
            shuffled_auroc=roc.auroc(control[name], shuffled.outputs.member),
            shuffled_auroc_ci=interval(name, control[name], shuffled.outputs.member),
        )
        for name, scores in scores_by_attack.items()
    }


def assess(
    view: View,
    attacks: Iterable[Attack],
    *,
    groups: Mapping[str, Bools] = {},
    paired: Mapping[str, Bools] = {},
    curves: bool = False,
) -> dict[str, Any]:
    """The attacks' results on one model, and its accuracy and F1 on non-members, ready for JSON."""
    outputs, settings = view.outputs, view.settings
    results = run_attacks(view, attacks, groups, paired)
    reports = {name: dict(vars(result)) for name, result in results.items()}
    for report in reports.values():
        if not curves:
            del report["curve"]
        if outputs.blocks is None:
            del report["deviations"]
        if report["chosen"] is None:
            del report["chosen"]
    held_out = ~outputs.member
    folds = min(settings.folds, outputs.member.sum(), held_out.sum())
    return {
        "attacks": reports,
        "utility": asdict(utility(outputs.label[held_out], outputs.prediction[held_out])),
        "n_members": int(outputs.member.sum()),
        "n_nonmembers": int(held_out.sum()),
        "likelihood": None if outputs.n_tokens is None else settings.likelihood,
        "gbm_sampled": bool(len(held_out) * (1 - 1 / folds) > settings.max_rows),
    }


def assess_apart(
    served: View, raw: View, attacks: Sequence[Attack]
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """The report and the scores, for a model whose labels and probabilities are those of another
    view than its logits."""
    first = assess(served, [attack for attack in attacks if attack.sees != "logits"])
    report = assess(raw, [attack for attack in attacks if attack.sees == "logits"])
    found = first["attacks"] | report["attacks"]
    report["attacks"] = {x.name: found[x.name] for x in attacks if x.name in found}
    return report, served.scores | raw.scores
