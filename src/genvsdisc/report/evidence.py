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
    layers: Mapping[str, int | None],
    base_point: dict[str, Any] | None = None,
) -> pd.DataFrame:
    """The result always has the columns dataset and seed. `layers` are by size, from the
    smallest to the largest, and None for a pretrained model."""
    if evidence.prepare:
        prepare = pkgutil.resolve_name(f"genvsdisc.papers.{evidence.prepare}")
        rows = prepare(rows, base_point) if base_point else prepare(rows)
    if "size" in rows:  # ordered, so that a claim can ask for the least and the greatest
        rows = rows.assign(
            layers=rows["size"].map(layers).astype(float),
            pretrained=rows["size"].map(layers).isna(),
            size=pd.Categorical(rows["size"], list(layers), ordered=True),
            n_train=rows["n_train"].replace("full", "inf").astype(float),
        )
    return rows if "dataset" in rows else rows.assign(dataset="simulated")


def load(spec: ReportSpec, upstream: Mapping[str, Path]) -> dict[str, pd.DataFrame]:
    """By the evidence's name, or by <evidence>/<choice> for the results that a choice changes.
    A table with no stored result is left out."""
    tables, layers = {}, {size: spec.layers[size] for size in spec.sizes}
    for evidence in (evidence for paper in PAPERS.values() for evidence in paper.evidence):
        roles = {evidence.name: [r for r in upstream if r.rpartition("-")[0] == evidence.name]}
        roles |= {role: [role] for role in spec.affected if role.startswith(f"{evidence.name}/")}
        for name, own in roles.items():
            paths = [upstream[role] / "results.parquet" for role in own if role in upstream]
            frames = [frame for frame in map(pd.read_parquet, paths) if len(frame)]
            if frames:
                rows = pd.concat(frames, ignore_index=True)
                tables[name] = prepared(evidence, rows, layers, spec.toys.get(evidence.name))
    return tables
