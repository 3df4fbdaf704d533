"""The store's runners for a data set's ids and groups, and for its most exposed rows."""

import json

import numpy as np
import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.data.labelled import with_digests
from genvsdisc.plan.report import DetailsSpec, ExposedSpec
from genvsdisc.plan.store import Task
from genvsdisc.privacy import roc
from genvsdisc.privacy.attacks import attack_scores
from genvsdisc.privacy.channels import channel_scores
from genvsdisc.privacy.exposure import exposed
from genvsdisc.privacy.files import read_outputs

FPR = 0.01


def run_details(spec: DetailsSpec, task: Task) -> None:
    """With no attribute, the groups are the classes."""
    read = with_digests(task.execution.own_datasets.values(), *spec.digests)
    groups = read.groups or {"rows": pd.Categorical(["all"] * len(read.texts))}
    frame = pd.DataFrame({attributes.column("own", name): v for name, v in groups.items()})
    frame.to_parquet(task.output / attributes.FILE)
    details = {"ids": read.ids, "labels": list(read.labels.categories), "dropped": read.dropped}
    (task.output / "details.json").write_text(json.dumps(details))


def run_exposed(spec: ExposedSpec, task: Task) -> None:
    """The members that the model's best attack finds while it accuses 1% of the non-members."""
    path = task.upstream["logits"] / f"{spec.scoring}.parquet"
    outputs, likelihood = read_outputs(path), spec.settings.likelihood
    member, logits = outputs.member, exposed(outputs.logits, outputs.n_tokens, likelihood)
    each = attack_scores(logits, outputs.label, member, spec.settings)
    each |= channel_scores(outputs, likelihood)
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
