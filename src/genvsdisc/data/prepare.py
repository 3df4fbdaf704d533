"""The `prepare` stage: every row of a data set, with an id and a role."""

import logging
from typing import Any

from genvsdisc.data.roles import assign_roles
from genvsdisc.data.sources import load
from genvsdisc.plan.specs import DataSpec
from genvsdisc.plan.store import Task

log = logging.getLogger(__name__)


def run(spec: DataSpec, task: Task) -> dict[str, Any]:
    rows = load(spec, task.execution.data_dir)
    rows["role"] = assign_roles(rows["text"].tolist(), rows["split"].tolist(), spec.roles)
    rows.rename_axis("id").reset_index().to_parquet(task.output / "rows.parquet")
    counts = {str(role): int(count) for role, count in rows["role"].value_counts().items()}
    log.info("Rows by role: %s", counts)
    return {"rows": counts}
