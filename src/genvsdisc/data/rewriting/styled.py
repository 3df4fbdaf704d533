"""Builds a data set in which the style predicts the label.

Each sentence keeps its role, so its two styles are never on both sides of a split. A test sentence
is a non-member in the style drawn for it, and has the role `shifted` in the other style. Together
the two roles form a test set in which the style says nothing about the label.
"""

from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.data import attributes, prepare
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.data import STYLES, StyledSpec

# Roles that get both styles. A fitted tokenizer is then the same at every correlation.
SECOND_ROLE = {"nonmember": "shifted", "tokenizer": "tokenizer"}


def styled(rewrites: pd.DataFrame, classes: int, correlation: float) -> pd.DataFrame:
    rows = rewrites.dropna(subset=list(STYLES))
    # One draw for each id, so that a higher correlation only turns more rows to the usual style.
    draws = np.random.default_rng([0, 1]).random(rewrites["id"].max() + 1)[rows["id"]]
    upper_half = (rows["label"] >= classes / 2).to_numpy()  # these usually get the second style
    in_usual_style = draws < correlation
    second = upper_half == in_usual_style

    def with_style(is_second: np.ndarray, role: pd.Series) -> pd.DataFrame:
        style = pd.Categorical.from_codes(is_second.astype(int), STYLES)
        return rows[["label", "split"]].assign(
            text=np.where(is_second, rows[STYLES[1]], rows[STYLES[0]]),
            role=role,
            sentence=rows["id"],
            **{attributes.column("style", "style"): style},
        )

    others = with_style(~second, rows["role"].map(SECOND_ROLE)).dropna(subset="role")
    return pd.concat([with_style(second, rows["role"]), others])


def run(spec: StyledSpec, task: Task) -> dict[str, Any]:
    rewrites = pd.read_parquet(task.upstream["rewrites"] / "rewrites.parquet")
    return prepare.write(styled(rewrites, spec.classes, spec.correlation), task.output)
