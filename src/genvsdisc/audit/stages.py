"""The store's runners for a data set's ids and groups, and for the attacks on one model."""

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
from genvsdisc.audit.specs import DetailsSpec, ExamineSpec
from genvsdisc.audit.summary import held_out_calibration
from genvsdisc.data import attributes
from genvsdisc.data.readers.labelled import with_digests
from genvsdisc.errors import UserError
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


def run_examine(spec: ExamineSpec, task: Task) -> None:
    """The attacks on probabilities see just what the model's export answers."""
    path = task.upstream["logits"] / f"{spec.scoring}.parquet"
    blind = pd.read_parquet(task.upstream["blind"] / "blind.parquet")
    ids = pd.read_parquet(path, columns=["id"])["id"].to_numpy()
    rows = np.isin(ids, blind["id"])  # all, unless a private audit's file repeats texts
    every_row = stored_outputs(path, task)
    exported = read_outputs(path.with_name(SERVED)) if spec.scoring in PARADIGMS else every_row
    raw, served = (View(outputs.take(rows), spec.settings) for outputs in (every_row, exported))
    report, scores = assess_apart(served, raw, in_suite("grid", "channels", "public"))
    test, view = every_row.take(~every_row.member), View(exported, spec.settings)
    report["utility"] = asdict(utility(test.label, test.prediction))
    report["calibration_error"] = held_out_calibration(exported, spec.settings.likelihood)
    answers = {"id": ids, "member": every_row.member, "attacked": rows, "label": every_row.label}
    answers |= {"prediction": every_row.prediction, "margin": view.at_label(view.log_odds)}
    pd.DataFrame(answers).to_parquet(task.output / "answers.parquet", index=False)
    if not (leakage := findings(scores, raw.outputs)):
        raise UserError("No class has both training and held-out rows. Merge rare classes.")
    report["leakage"] = leakage
    report |= decision(leakage["probabilities"], doubtful=not report["utility"]["learned"])
    listed = ranked_members(scores, raw.outputs, leakage["probabilities"])
    listed["row"] = ids[rows][listed["row"]]
    listed.to_parquet(task.output / "members.parquet", index=False)
    write_attacks(task, {spec.scoring: report})
