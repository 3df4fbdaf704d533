"""Judges an assessed model against the user's limits and an earlier audit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from genvsdisc.attacks.breakdown import breakdown
from genvsdisc.attacks.registry import ATTACKS, EXPOSURES
from genvsdisc.attacks.users import Assessed
from genvsdisc.metrics.gate import Limits
from genvsdisc.trained import wording
from genvsdisc.trained.advice import Case
from genvsdisc.trained.change import change, scores_of

LOWER_BOUND = "These figures are a lower bound: an attacker who trains models too may find more."
WITHOUT_TEXTS = (
    "These figures are a lower bound. An audit of the model itself, by `audit --model` or "
    "`api.audit`, also uses the texts, and may find several times as many rows."
)


@dataclass(frozen=True)
class Results:
    case: Case
    keys: list[str]  # by row, to find it in another audit
    limits: Limits
    earlier: pd.DataFrame | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    blind_auroc: float | None = None
    references: dict[str, Any] | None = None  # their count, settings and match

    @property
    def found(self) -> Assessed:
        return self.case.found

    def scores(self) -> pd.DataFrame:
        return scores_of(self.found, self.keys, self.references["count"] if self.references else 0)

    @cached_property
    def numbers(self) -> dict[str, Any]:
        """What `attack --json` prints."""
        found, report, attack = self.found, self.found.report, self.found.finding["attack"]
        served = EXPOSURES[: EXPOSURES.index(report["serves"]) + 1]
        most = next((x for x in reversed(served) if x in report["leakage"]), report["exposure"])
        by = (found.scores[attack], found.outputs, found.labels, self.attributes)
        more = [] if self.references else [LOWER_BOUND if self.case.request else WITHOUT_TEXTS]
        return found.numbers | {
            "verdict": [*report["verdict"], *more],
            "summary": wording.summary(found, bool(self.references)),
            "breakdown": breakdown(*by, cross_fitted=ATTACKS[attack].learned),
            "advice": self.case.steps(),
            "gate": self.limits.on_leakage(report["leakage"][most], " ".join(report["doubts"])),
            "change": None if self.earlier is None else change(self.earlier, self.scores()),
        }
