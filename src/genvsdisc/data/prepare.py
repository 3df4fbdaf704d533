"""The `prepare` stage: every row of a data set, with an id and a role."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.data.roles import assign_roles
from genvsdisc.data.sources import load
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.data import DataSpec

log = logging.getLogger(__name__)


def run(spec: DataSpec, task: Task) -> dict[str, Any]:
    rows = load(spec, task.execution)
    rows["role"] = assign_roles(rows["text"].tolist(), rows["split"].tolist(), spec.roles)
    return write(rows, task.output)


def write(rows: pd.DataFrame, folder: Path) -> dict[str, Any]:
    """Stores the rows, with their positions as ids. Returns the details for the manifest."""
    rows = rows.reset_index(drop=True).rename_axis("id")
    groups = rows.filter(like="/")
    rows.drop(columns=groups.columns).reset_index().to_parquet(folder / "rows.parquet")
    if len(groups.columns):
        groups.to_parquet(folder / attributes.FILE)
    counts = {str(role): int(count) for role, count in rows["role"].value_counts().items()}
    log.info("Rows by role: %s", counts)
    return {"rows": counts}
