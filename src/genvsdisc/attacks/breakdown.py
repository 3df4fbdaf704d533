"""One attack's figures in each class and in each group."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.attacks.findings import FPR, Compared
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.rows import Floats
from genvsdisc.metrics import within_class
from genvsdisc.store.specs.results import LEAST_JUDGED


def breakdown(
    scores: Floats,
    outputs: Outputs,
    labels: Sequence[str],
    attributes: Mapping[str, Any],
    *,
    cross_fitted: bool,
) -> list[dict[str, Any]]:
    """A line for each class, and for each value of each attribute. `tpr` and `fpr` are the shares
    of its members and non-members above the one threshold that flags 1% of all non-members."""
    compared = Compared.of(outputs)
    flagged = np.zeros(len(scores), dtype=bool)
    flagged[compared.rows] = compared.rates(scores) <= FPR
    splits = [("class", pd.Categorical.from_codes(outputs.label, labels))]
    splits += [(name, pd.Categorical(values)) for name, values in attributes.items()]
    lines = []
    for attribute, values in splits:
        for value, rows in pd.Series(scores).groupby(values).indices.items():
            part, member = Compared.of(outputs.take(rows)), outputs.member[rows]
            counts = {"members": int(member.sum()), "nonmembers": int((~member).sum())}
            figures: dict[str, Any] = dict.fromkeys(("auroc", "auroc_ci", "tpr", "fpr"))
            if len(part.rows) and min(counts.values()) >= LEAST_JUDGED:
                figures["auroc"], figures["auroc_ci"] = within_class.auroc(
                    *part.evidence(scores[rows]), cross_fitted=cross_fitted
                )
                figures["tpr"] = float(flagged[rows][member].mean())
                figures["fpr"] = float(flagged[rows][~member].mean())
            lines.append({"attribute": attribute, "value": str(value), **counts, **figures})
    return lines
