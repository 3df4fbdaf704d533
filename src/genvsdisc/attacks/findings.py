"""Whether a model leaks, at a stated error rate, and the one attack that shows it best.

Every attack is tested three ways: by its AUROC, by its true-positive rate (TPR) at a low
false-positive rate (FPR), and by both in each class alone. All of those tests share one risk, by
Bonferroni's rule, so picking the best of them raises no more false alarms.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.registry import ATTACKS, EXPOSURES
from genvsdisc.data.rows import Bools, Floats, Ints
from genvsdisc.metrics import within_class
from genvsdisc.metrics.roc import CURVE_FPRS

RISK = 0.05  # the most that a model which leaks nothing is said to leak
FPR = 0.01 + 1e-9  # at which members are counted and listed
TESTS = ("auroc", "tpr", "class")
Finding = dict[str, Any]  # docs/scores.md has its fields


@dataclass(frozen=True)
class Compared:
    """The rows of the classes that have both members and non-members."""

    rows: Ints
    member: Bools
    label: Ints  # numbered anew
    classes: Ints  # what they stand for
    distinct: Bools  # true for one of each example's copies, since the rest are no more evidence

    @classmethod
    def of(cls, outputs: Outputs) -> "Compared":
        distinct = np.ones(len(outputs.label), dtype=bool)
        if outputs.examples is not None:  # at random, or one side would keep more of the copies
            order = within_class.generator(outputs.logits[:, 0]).permutation(len(distinct))
            distinct[order] = ~pd.Series(outputs.examples[order]).duplicated().to_numpy()
        member, label = outputs.member[distinct], outputs.label[distinct]
        classes = np.intersect1d(label[member], label[~member])
        rows = np.flatnonzero(np.isin(outputs.label, classes))
        label = np.searchsorted(classes, outputs.label[rows])
        return cls(rows, outputs.member[rows], label, classes, distinct[rows])

    def evidence(self, scores: Floats) -> tuple[Floats, Bools, Ints]:
        return (
            scores[self.rows][self.distinct],
            self.member[self.distinct],
            self.label[self.distinct],
        )

    def rates(self, scores: Floats) -> Floats:
        return within_class.false_positive_rates(scores[self.rows], self.member, self.label)


def _tested(name: str, scores: Floats, compared: Compared, attacks: int) -> Finding:
    evidence, learned = compared.evidence(scores), ATTACKS[name].learned
    by_auroc, aurocs = within_class.auroc_test(*evidence)
    by_tpr, tprs = within_class.tpr_test(*evidence)
    by_class = np.minimum(aurocs, tprs)
    p = np.array([by_auroc, by_tpr, by_class.min()])
    if learned:  # cross-fitting can double the variance: see `roc.auroc_interval`
        p = np.maximum(p, ndtr(ndtri(p) / np.sqrt(2)))
    p *= attacks * len(TESTS) * np.array([1, 1, 2 * len(by_class)])
    passed = [test for test, value in zip(TESTS, p, strict=True) if value <= RISK]
    auroc, interval = within_class.auroc(*evidence, cross_fitted=learned)
    rates, others = compared.rates(scores)[compared.member], (~compared.member).sum()
    return {
        "attack": name,
        "leak": bool(passed),
        "p_value": float(min(1, p.min())),
        "shown_by": passed,
        "only_class": int(compared.classes[by_class.argmin()]) if passed == ["class"] else None,
        "auroc": auroc,
        "auroc_ci": interval,
        "members": len(rates),
        "detectable": within_class.fewest_detected(len(rates), others, RISK / attacks / len(TESTS)),
        "found": int((rates <= FPR).sum()),
        "tpr": float((rates <= FPR).mean()) if FPR * others >= 1 else None,
        "curve": [
            float((rates <= f + 1e-9).mean()) if f * others >= 1 else None for f in CURVE_FPRS
        ],
    }


def _needs(attack: str) -> int:
    return EXPOSURES.index(ATTACKS[attack].sees)


def _without_twins(scores: Mapping[str, Floats]) -> dict[str, Floats]:
    """Attacks that rank the rows alike are one test. Of the loss attack's names, log_loss stays."""
    kept: dict[bytes, str] = {}
    for name in sorted(scores, key=lambda name: (_needs(name), name != "log_loss")):
        kept.setdefault(rankdata(scores[name]).tobytes(), name)
    return {name: scores[name] for name in kept.values()}


def findings(scores: Mapping[str, Floats], outputs: Outputs) -> dict[str, Finding]:
    """For each exposure that some attack needs. Among the attacks that need no more and show a
    leak, or else among all that need no more, it is the one with the highest sum of AUROC and TPR.
    Reference models are trained to be sure of members, so with them it is the one that finds most.
    Empty if no class has rows on both sides."""
    compared, distinct = Compared.of(outputs), _without_twins(scores)
    if not len(compared.rows):
        return {}
    tested = [_tested(name, own, compared, len(distinct)) for name, own in distinct.items()]
    by_found = any(ATTACKS[name].suite == "calibrated" for name in scores)

    def merit(x: Finding) -> tuple[bool, int, float]:
        return x["leak"], x["found"] if by_found else 0, x["auroc"] + x["found"] / x["members"]

    found: dict[str, Finding] = {}
    for level in sorted(set(map(_needs, scores))):
        candidates = [x for x in tested if _needs(x["attack"]) <= level]
        best = max(candidates, key=merit)
        own = scores[best["attack"]][compared.rows]
        chance = within_class.found_by_chance(own, compared.member, compared.label, FPR)
        found[EXPOSURES[level]] = best | {
            "chance": round(chance),
            "highest_auroc": max(x["auroc"] for x in candidates),
            "highest_tpr": None if best["tpr"] is None else max(x["tpr"] for x in candidates),
        }
    return found


def leaks_more(one: Finding, other: Finding) -> bool:
    """Clearly so."""
    finds_more = one["found"] - other["found"] > 3 * np.sqrt(one["found"] + other["found"])
    is_higher = one["auroc_ci"][0] > other["auroc_ci"][1]
    return bool(one["leak"] and (not other["leak"] or finds_more or is_higher))


def logits_leak_more(leakage: Mapping[str, Finding]) -> bool:
    return "logits" in leakage and leaks_more(leakage["logits"], leakage["probabilities"])


def ranked_members(
    scores: Mapping[str, Floats], outputs: Outputs, finding: Finding
) -> pd.DataFrame:
    """Under the finding's attack, surest first. It counts those whose `fpr` is at most `FPR`."""
    compared, own = Compared.of(outputs), scores[finding["attack"]]
    rates = compared.rates(own)
    rows = pd.DataFrame({"row": compared.rows, "label": outputs.label[compared.rows]})
    rows = rows.assign(attack=finding["attack"], score=own[compared.rows], fpr=rates.round(9))
    rows = rows[compared.member].assign(found_by_chance=finding["chance"])
    return rows.sort_values("score", ascending=False, kind="stable")
