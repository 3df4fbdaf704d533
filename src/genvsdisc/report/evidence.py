"""Loads the stored results as the tables that claims are tested on."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.papers.claims import Evidence
from genvsdisc.papers.registry import PAPERS
from genvsdisc.report.specs import ReportSpec


def prepared(
    evidence: Evidence,
    rows: pd.DataFrame,
    sizes: tuple[str, ...],
    base_point: dict[str, Any] | None = None,
) -> pd.DataFrame:
    """The result always has the columns dataset and seed. `sizes` go from small to large."""
    prepare = pkgutil.resolve_name(f"genvsdisc.papers.{evidence.prepare}")
    rows = prepare(rows, base_point) if base_point else prepare(rows)
    if "size" in rows:  # ordered, so that a claim can ask for the least and the greatest
        rows = rows.assign(
            size=pd.Categorical(rows["size"], sizes, ordered=True),
            n_train=rows["n_train"].replace("full", "inf").astype(float),
        )
    return rows if "dataset" in rows else rows.assign(dataset="simulated")


def load(spec: ReportSpec, upstream: Mapping[str, Path]) -> dict[str, pd.DataFrame]:
    """By the evidence's name. Evidence with no stored result is left out."""
    tables = {}
    for evidence in (evidence for paper in PAPERS.values() for evidence in paper.evidence):
        frames = [
            pd.read_parquet(folder / "results.parquet")
            for role, folder in upstream.items()
            if role.rpartition("-")[0] == evidence.name
        ]
        if any(len(frame) for frame in frames):
            rows = pd.concat(frames, ignore_index=True)
            base_point = spec.toys.get(evidence.name)
            tables[evidence.name] = prepared(evidence, rows, spec.sizes, base_point)
    return tables
