"""The store's runners for a data set's ids and groups, the baselines, and the attacks."""

import json

import numpy as np
import pandas as pd

from genvsdisc.attacks.assess import assess
from genvsdisc.attacks.outputs import View
from genvsdisc.attacks.registry import run_with
from genvsdisc.attacks.stages import stored_outputs
from genvsdisc.audit.examine import exposed_rows
from genvsdisc.audit.specs import BaselineSpec, DetailsSpec, ExamineSpec
from genvsdisc.classifiers.linear import Linear
from genvsdisc.data import attributes
from genvsdisc.data.readers.labelled import with_digests
from genvsdisc.data.roles import member_ids
from genvsdisc.metrics import roc
from genvsdisc.store.folders import Task, stored_spec


def run_details(spec: DetailsSpec, task: Task) -> None:
    """If the user names no attribute, the groups are the classes."""
    read = with_digests(task.execution.own_datasets.values(), *spec.digests)
    groups = read.groups or {"rows": pd.Categorical(["all"] * len(read.texts))}
    frame = pd.DataFrame({attributes.column("own", name): v for name, v in groups.items()})
    frame.to_parquet(task.output / attributes.FILE)
    details = {"ids": read.ids, "labels": list(read.labels.categories), "dropped": read.dropped}
    (task.output / "details.json").write_text(json.dumps(details))


def run_baseline(spec: BaselineSpec, task: Task) -> None:
    data = task.upstream["data"]
    rows = pd.read_parquet(data / "rows.parquet")
    rows["member"] = rows["id"].isin(
        member_ids(rows["role"].to_numpy(str), spec.n_train, spec.seed)
    )
    members = rows[rows["member"]]
    model = Linear.fit(
        spec.kind, list(members["text"]), members["label"].to_numpy(), stored_spec(data)["classes"]
    )
    model.save(task.output)
    rows = rows[rows["member"] | (rows["role"] == "nonmember")].reset_index(drop=True)
    answers = model.answers(rows["text"])
    frame = rows[["id", "member", "label"]].assign(prediction=answers.prediction)
    if answers.n_tokens is not None:
        frame["n_tokens"] = answers.n_tokens
    frame = frame.join(pd.DataFrame(answers.logits).add_prefix("logit_"))
    frame.to_parquet(task.output / f"{spec.kind}.parquet", index=False)
    (task.output / "model.json").write_text(json.dumps({"n_members": len(members)}))


def run_examine(spec: ExamineSpec, task: Task) -> None:
    path = task.upstream["logits"] / f"{spec.scoring}.parquet"
    view = View(stored_outputs(path, task), spec.settings)
    report = assess(view, run_with("strongest"), curves=True)
    exposed = exposed_rows(view, report)
    exposed["row"] = np.asarray(pd.read_parquet(path, columns=["id"])["id"])[exposed["row"]]
    exposed.to_parquet(task.output / "exposed.parquet", index=False)
    blind = pd.read_parquet(task.upstream["blind"] / "blind.parquet")
    result = {
        "model": json.loads((path.parent / "model.json").read_bytes()),
        "blind_auroc": roc.auroc(blind["score"].to_numpy(), blind["member"].to_numpy()),
        "scorings": {spec.scoring: report},
    }
    (task.output / "attacks.json").write_text(json.dumps(result, allow_nan=False))
