"""A data set's splits as published: every row, before roles are given or texts are cut."""

import numpy as np
import pandas as pd

from genvsdisc.papers.membership.specs import StatisticsSpec
from genvsdisc.store.folders import Task, stored_spec

SPECIAL_TOKENS = 2  # the paper counts BERT's [CLS] and [SEP]


def run(spec: StatisticsSpec, task: Task) -> None:
    data = stored_spec(task.upstream["data"])
    rows = pd.read_parquet(task.upstream["data"] / "rows.parquet", columns=["split", "label"])
    with np.load(task.upstream["tokens"] / "tokens.npz", allow_pickle=False) as file:
        rows["tokens"] = file["uncut_lengths"] + SPECIAL_TOKENS
    table = [
        {
            "dataset": data["dataset"],
            "split": split,
            "rows": len(part),
            "classes": data["classes"],
            "mean_tokens": part["tokens"].mean(),
            **{f"share_{k}": (part["label"] == k).mean() for k in range(data["classes"])},
        }
        for split, part in rows.groupby("split", sort=False)
    ]
    pd.DataFrame(table).to_parquet(task.output / "results.parquet")
