"""The store's runners for a data set's ids and groups, and for its most exposed rows."""

import json

import numpy as np
import pandas as pd

from genvsdisc.attacks.assess import attack_scores
from genvsdisc.attacks.files import read_outputs
from genvsdisc.attacks.outputs import View
from genvsdisc.attacks.registry import in_suite
from genvsdisc.audit.specs import DetailsSpec, ExposedSpec
from genvsdisc.data import attributes
from genvsdisc.data.readers.labelled import with_digests
from genvsdisc.metrics import roc
from genvsdisc.store.folders import Task

FPR = 0.01


def run_details(spec: DetailsSpec, task: Task) -> None:
    """If the user names no attribute, the groups are the classes."""
    read = with_digests(task.execution.own_datasets.values(), *spec.digests)
    groups = read.groups or {"rows": pd.Categorical(["all"] * len(read.texts))}
    frame = pd.DataFrame({attributes.column("own", name): v for name, v in groups.items()})
    frame.to_parquet(task.output / attributes.FILE)
    details = {"ids": read.ids, "labels": list(read.labels.categories), "dropped": read.dropped}
    (task.output / "details.json").write_text(json.dumps(details))


def run_exposed(spec: ExposedSpec, task: Task) -> None:
    """The members that the model's best attack finds at a false-positive rate of 1%."""
    path = task.upstream["logits"] / f"{spec.scoring}.parquet"
    view = View(read_outputs(path), spec.settings)
    member, each = view.outputs.member, attack_scores(view, in_suite("grid", "channels"))
    best = max(each, key=lambda name: roc.auroc(each[name], member))
    scores, outside = each[best], np.sort(each[best][~member])
    rows = pd.read_parquet(path, columns=["id", "label"]).assign(
        paradigm=spec.scoring,
        attack=best,
        score=scores,
        fpr=1 - np.searchsorted(outside, scores) / len(outside),
    )
    found = rows[member & (rows["fpr"] <= FPR + 1e-9)].sort_values("score", ascending=False)
    found.to_parquet(task.output / "results.parquet", index=False)
