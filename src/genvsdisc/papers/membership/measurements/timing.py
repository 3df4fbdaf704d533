"""Table 5: gathers the measured training times of many models."""

import json

import pandas as pd

from genvsdisc.metrics.aggregate import each_cell
from genvsdisc.papers.membership.specs import TimingSpec
from genvsdisc.store.folders import Task


def run(spec: TimingSpec, task: Task) -> None:
    rows = [
        columns | json.loads((folder / "timing.json").read_bytes())
        for columns, folder in each_cell(spec.cells, task)
    ]
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")
