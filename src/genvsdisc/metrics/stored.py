"""Tidy tables of whatever a store holds, found from its files alone, with no planning."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.errors import UserError, suggest
from genvsdisc.metrics.aggregate import Row, attack_columns, group_rows
from genvsdisc.metrics.blocks import DEVIATIONS
from genvsdisc.store.folders import Store, manifest_of, read_manifest

SOURCES = {
    "attacks": ("attack", "attacks.json"),
    "groups": ("evaluate", "groups.json"),
    "history": ("train", "history.json"),
}
NAME = re.compile(
    r"(?P<dataset>\w+)(-style(?P<correlation>[\d.]+))?-(?P<paradigm>\w+)-(?P<shape>.+)"
    r"-n(?P<n_train>\d+|full)-seed(?P<seed>\d+)"
)


def _attack_rows(columns: Row, stored: dict[str, Any], spec: dict[str, Any]) -> Iterator[Row]:
    columns |= {"suite": spec.get("suite", "audit" if "scoring" in spec else "grid")}
    columns |= {"epoch": spec.get("epoch"), "clip": None, "temperature": 1.0, "queries": None}
    columns |= spec.get("mitigation", {}) | {"blind_auroc": stored["blind_auroc"]}
    for scoring, found in stored["scorings"].items():
        shared = {name: found[name] for name in ("likelihood", "n_members", "n_nonmembers")}
        for name, attack in found["attacks"].items():
            own = {"paradigm": scoring} | attack_columns(name, attack)
            yield columns | own | found["utility"] | shared


def _model_of(store: Store, folder: str) -> str:
    """Its `train` folder, or the last folder on the way there that is known."""
    while not folder.startswith("train/"):
        upstream = (read_manifest(store.root / folder) or {}).get("upstream", {})
        if not (parent := upstream.get("logits") or upstream.get("model")):
            break
        folder = parent
    return folder


def results(name: str, root: Path) -> pd.DataFrame:
    if name not in SOURCES:
        raise UserError(f"There are no results named '{name}'. {suggest(name, SOURCES)}")
    if not root.is_dir():
        raise UserError(f"There is no store in {root}. Name one with store=DIR.")
    (stage, file), store, rows = SOURCES[name], Store(root), list[Row]()
    for folder in sorted(store.listed()):
        named = NAME.match(folder.partition("/")[2])
        if not (named and folder.startswith(f"{stage}/") and (root / folder / file).exists()):
            continue
        stored = json.loads((store.open(folder) / file).read_bytes())
        columns: Row = named.groupdict() | {"seed": int(named["seed"])}
        columns["correlation"] = named["correlation"] and float(named["correlation"])
        columns |= {"model": _model_of(store, folder), "folder": folder}
        if name == "attacks":
            rows += _attack_rows(columns, stored, manifest_of(root / folder)["spec"])
        elif name == "groups":
            rows += group_rows(columns, stored)
        else:
            rows += [columns | entry for entry in stored]
    frame = pd.DataFrame(rows, columns=None if rows else [*NAME.groupindex, "model", "folder"])
    return frame[[column for column in frame if not column.endswith(DEVIATIONS)]]
