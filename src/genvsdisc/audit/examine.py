"""What an audit finds out about one model, whoever trained it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from genvsdisc.attacks.findings import Finding
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.metrics.groups import LEAST_JUDGED, evaluate


@dataclass(frozen=True)
class Examined:
    """Rows go by their positions in the user's file, without those that were dropped."""

    name: str
    seed: int
    report: dict[str, Any]  # from `attacks.assess`, with `attacks.findings` as its leakage
    groups: dict[str, Any]  # from `metrics.groups`, on the non-members
    missed: list[str]  # the classes of non-members that it never predicts
    exposed: pd.DataFrame  # from `attacks.findings`
    trained_rows: int | None = None
    blind_auroc: float | None = None
    exposure: str = "probabilities"  # what the verdict and the exposed rows are about

    @property
    def finding(self) -> Finding:
        found: Finding = self.report["leakage"][self.exposure]
        return found


def by_group(
    outputs: Outputs, labels: list[str], attributes: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """Accuracy by group on the non-members, and the classes that are never predicted for them.
    `attributes` has a value for every row. With none, the groups are the classes."""
    test = ~outputs.member
    label, prediction = (
        pd.Categorical.from_codes(codes[test], labels)
        for codes in (outputs.label, outputs.prediction)
    )
    chosen = {name: pd.Categorical(values)[test] for name, values in attributes.items()}
    groups = evaluate(label, prediction, chosen or {"rows": ["all"] * len(label)}, LEAST_JUDGED)
    missed = set(label) - set(prediction)
    return groups, [name for name in labels if name in missed]
