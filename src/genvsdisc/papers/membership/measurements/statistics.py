"""Table 7: the size, mean text length and class shares of each published split of a data set.

Every row counts, whether or not a model uses it, and texts have their length before truncation.
"""

import numpy as np
import pandas as pd

from genvsdisc.papers.membership.specs import StatisticsSpec
from genvsdisc.store.folders import Task, manifest_of

SPECIAL_TOKENS = 2  # the paper counts BERT's [CLS] and [SEP]


def run(spec: StatisticsSpec, task: Task) -> None:
    data = manifest_of(task.upstream["data"])["spec"]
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
