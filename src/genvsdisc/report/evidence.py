"""Stored results as the tables that claims are tested on. Each has a dataset and a seed."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from genvsdisc.artefacts.shortcut.scores import models_of
from genvsdisc.artefacts.shortcut.sweeps import fits_of
from genvsdisc.plan.report import ReportSpec
from genvsdisc.theory.tracing import lower_bound

WIDTH = 2 * 1.96  # of a 95% interval, in standard errors
PLAIN = {"clip": 0, "temperature": 1, "queries": 0, "fixed_epochs": 0}
MODEL = ["paradigm", "size", "n_train"]
TOY = ["model", "stopping", "noise", "core", "ratio", "n_train", "width", "depth"]
# With dataset and seed, the columns that tell a table's rows apart.
KEYS = {
    "attacks": [*MODEL, "attack", *PLAIN, "pretrained"],
    "divergences": [*MODEL, "score"],
    "styled": [*MODEL, "correlation"],
    "civil": [*MODEL, "groups"],
    "lda": ["attack", "prior", "contaminated", "d", "n_train", "mu"],
    "tracing": ["mechanism"],
    "mlp": TOY,
    "transformer": TOY,
}


def _share_error(values: pd.Series, rows: pd.Series) -> pd.Series:
    return np.sqrt(values * (1 - values) / rows)


def _attacks(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.reindex(columns=rows.columns.union(list(PLAIN))).fillna(PLAIN)
    return rows.assign(
        pretrained=rows["size"] == "pretrained",
        auroc_error=(rows["auroc_high"] - rows["auroc_low"]) / WIDTH,
        f1_error=_share_error(rows["f1"], rows["n_nonmembers"]),  # as if it were an accuracy
    )


def _groups(rows: pd.DataFrame) -> pd.DataFrame:
    rows = models_of(rows)
    return rows.assign(
        worst_group_accuracy_error=(rows["worst_group_high"] - rows["worst_group_low"]) / WIDTH,
        accuracy_error=_share_error(rows["accuracy"], rows["n_test"]),
    )


def _tracing(rows: pd.DataFrame) -> pd.DataFrame:
    """Means in units of d/n, and the variance as a share of its bound."""
    scores = rows[rows["sweep"] == "none"]
    d, n, alpha = scores[["d", "n", "alpha"]].iloc[0]
    sides = scores.pivot_table("score", ["mechanism", "seed"], "side", ["mean", "var"])
    table = {
        "out_mean": sides["mean", "out"] / (d / n),
        "in_excess": sides["mean", "in"] / (d / n) - 1,
        "above_bound": (sides["mean", "in"] - lower_bound(d, n, alpha)) / (d / n),
        "below_variance": 1 - sides["var", "out"] / (2 * (d / n + alpha**2 * d)),
    }
    return pd.DataFrame(table).reset_index()


def prepared(kind: str, rows: pd.DataFrame, sizes: tuple[str, ...]) -> pd.DataFrame:
    """`<value>_error` is a value's standard error over rows. A simulation needs none, as each of
    its seeds draws new rows."""
    if kind == "attacks":
        rows = _attacks(rows)
    elif kind in ("styled", "civil"):
        rows = _groups(rows)
    elif kind == "divergences":
        rows = rows.assign(excess=rows["jsd"] - rows["jsd_shuffled"])
    elif kind == "lda":
        rows = rows.assign(contaminated=rows["contamination"] > 0)
    elif kind == "tracing":
        rows = _tracing(rows)
    elif kind in ("mlp", "transformer"):
        rows = fits_of(rows)
    if "size" in rows:  # so that each has a least and a most
        rows = rows.assign(
            size=pd.Categorical(rows["size"], sizes, ordered=True),
            n_train=rows["n_train"].replace("full", "inf").astype(float),
        )
    return rows if "dataset" in rows else rows.assign(dataset="simulated")


def load(spec: ReportSpec, upstream: Mapping[str, Path]) -> dict[str, pd.DataFrame]:
    parts = defaultdict(list)
    for role, folder in upstream.items():
        if (kind := role.rpartition("-")[0]) in KEYS:
            parts[kind].append(pd.read_parquet(folder / "results.parquet"))
    tables = {kind: pd.concat(frames, ignore_index=True) for kind, frames in parts.items()}
    tables = {kind: prepared(kind, rows, spec.sizes) for kind, rows in tables.items() if len(rows)}
    for family, base in spec.toys.items():
        if family in tables:  # the paper's comparison holds the networks' shape
            rows = tables[family]
            tables[family] = rows.assign(
                matched=(rows["width"] == base.width) & (rows["depth"] == base.depth)
            )
    return tables
