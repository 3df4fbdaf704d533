"""The store's runners for a data set's ids and groups, the fitted candidates, and the attacks."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd

from genvsdisc.attacks.assess import assess_apart
from genvsdisc.attacks.files import read_outputs
from genvsdisc.attacks.findings import findings, ranked_members
from genvsdisc.attacks.outputs import View
from genvsdisc.attacks.registry import in_suite
from genvsdisc.attacks.stages import stored_outputs, write_attacks
from genvsdisc.attacks.verdict import decision
from genvsdisc.audit.candidates import CANDIDATES
from genvsdisc.audit.specs import BaselineSpec, DetailsSpec, ExamineSpec
from genvsdisc.classifiers.base import kind_of
from genvsdisc.data import attributes
from genvsdisc.data.origin import labels_of
from genvsdisc.data.readers.labelled import with_digests
from genvsdisc.data.roles import member_ids
from genvsdisc.errors import UserError
from genvsdisc.metrics.calibration import temperature
from genvsdisc.metrics.transforms import exposed
from genvsdisc.metrics.utility import utility
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.folders import SERVED, Task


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
    labels, kind = labels_of(data), kind_of(CANDIDATES[spec.kind].classifier)
    model = kind.fit(spec.kind, list(members["text"]), members["label"].to_numpy(), len(labels))
    validation = rows[rows["role"] == "validation"]
    found = model.answers(validation["text"])
    logits = exposed(found.logits, found.n_tokens, model.likelihood)
    model.labels, model.temperature = labels, temperature(logits, validation["label"].to_numpy())
    model.write(task.output)
    rows = rows[rows["member"] | (rows["role"] == "nonmember")].reset_index(drop=True)
    frame = rows[["id", "member", "label"]].join(pd.DataFrame(model.answers(rows["text"]).columns))
    frame.to_parquet(task.output / f"{spec.kind}.parquet", index=False)
    (task.output / "model.json").write_text(json.dumps({"n_members": len(members)}))


def run_examine(spec: ExamineSpec, task: Task) -> None:
    """The attacks on probabilities see just what the model's export answers."""
    path = task.upstream["logits"] / f"{spec.scoring}.parquet"
    blind = pd.read_parquet(task.upstream["blind"] / "blind.parquet")
    ids = pd.read_parquet(path, columns=["id"])["id"].to_numpy()
    rows = np.isin(ids, blind["id"])  # all, unless a private audit's file repeats texts
    every_row = stored_outputs(path, task)
    raw = served = View(every_row.take(rows), spec.settings)
    if spec.scoring in PARADIGMS:
        served = View(read_outputs(path.with_name(SERVED)).take(rows), spec.settings)
    report, scores = assess_apart(served, raw, in_suite("grid", "channels", "public"))
    test = every_row.take(~every_row.member)
    report["utility"] = asdict(utility(test.label, test.prediction))
    np.save(task.output / "attacked.npy", ids[rows & every_row.member])
    if not (leakage := findings(scores, raw.outputs)):
        raise UserError("No class has both training and held-out rows. Merge rare classes.")
    report["leakage"] = leakage
    report |= decision(leakage["probabilities"], doubtful=not report["utility"]["learned"])
    listed = ranked_members(scores, raw.outputs, leakage["probabilities"])
    listed["row"] = ids[rows][listed["row"]]
    listed.to_parquet(task.output / "members.parquet", index=False)
    write_attacks(task, {spec.scoring: report})
