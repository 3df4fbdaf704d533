"""The store's runners for the attacks and the blind control."""

import json

import numpy as np
import pandas as pd

from genvsdisc.data.roles import member_ids
from genvsdisc.plan.specs import AttackSpec, BlindSpec
from genvsdisc.plan.store import Task
from genvsdisc.privacy import roc
from genvsdisc.privacy.assess import assess
from genvsdisc.privacy.blind import blind_scores
from genvsdisc.privacy.files import read_outputs


def run_blind(spec: BlindSpec, task: Task) -> None:
    rows = pd.read_parquet(task.upstream["data"] / "rows.parquet")
    members = member_ids(rows["role"].to_numpy(dtype=str), spec.n_train, spec.seed)
    rows["member"] = np.isin(rows["id"], members)
    rows = rows[rows["member"] | (rows["role"] == "nonmember")]
    scores = blind_scores(
        rows["text"].tolist(), rows["label"].to_numpy(), rows["member"].to_numpy()
    )
    rows[["id", "member"]].assign(score=scores).to_parquet(
        task.output / "blind.parquet", index=False
    )


def run_attack(spec: AttackSpec, task: Task) -> None:
    logits = task.upstream["logits"]
    blind = pd.read_parquet(task.upstream["blind"] / "blind.parquet")
    files = [path for path in sorted(logits.glob("*.parquet")) if len(path.suffixes) == 1]
    result = {
        "model": json.loads((logits / "model.json").read_text()),
        "blind_auroc": roc.auroc(blind["score"].to_numpy(), blind["member"].to_numpy()),
        "scorings": {path.stem: assess(read_outputs(path), spec.settings) for path in files},
    }
    (task.output / "attacks.json").write_text(json.dumps(result, indent=1, allow_nan=False))
