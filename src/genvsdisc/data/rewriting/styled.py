"""A data set in which style foretells the label.

Each sentence keeps its role, so its two styles never straddle a split. A test sentence is a
non-member in the style that it draws, and has the role `shifted` in the other. The two roles
together are the test set on which style says nothing.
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
    second = (rows["label"] >= classes / 2).to_numpy() == (draws < correlation)

    def dressed(style: np.ndarray, role: pd.Series) -> pd.DataFrame:
        return rows[["label", "split"]].assign(
            text=np.where(style, rows[STYLES[1]], rows[STYLES[0]]),
            role=role,
            sentence=rows["id"],
            **{attributes.column("style", "style"): pd.Categorical.from_codes(1 * style, STYLES)},
        )

    others = dressed(~second, rows["role"].map(SECOND_ROLE)).dropna(subset="role")
    return pd.concat([dressed(second, rows["role"]), others])


def run(spec: StyledSpec, task: Task) -> dict[str, Any]:
    rewrites = pd.read_parquet(task.upstream["rewrites"] / "rewrites.parquet")
    return prepare.write(styled(rewrites, spec.classes, spec.correlation), task.output)
