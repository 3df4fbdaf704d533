"""The `attack` stage, and the blind control that is stored beside the logits."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit

from genvsdisc.attacks import pairing
from genvsdisc.attacks.assess import assess
from genvsdisc.attacks.blind import blind_scores
from genvsdisc.attacks.files import read_outputs
from genvsdisc.attacks.mitigations import clipped, tempered, within_budget
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.rare import rare_groups, rare_rows
from genvsdisc.attacks.registry import run_with
from genvsdisc.data import attributes
from genvsdisc.data.roles import member_ids
from genvsdisc.data.rows import Bools, Ints
from genvsdisc.errors import UserError
from genvsdisc.metrics import roc
from genvsdisc.metrics.blocks import blocks_of
from genvsdisc.metrics.utility import utility
from genvsdisc.models.registry import SCORINGS
from genvsdisc.store.folders import Task, manifest_of
from genvsdisc.store.specs.results import AttackSpec, BlindSpec
from genvsdisc.store.specs.training import REFERENCE


def run_blind(spec: BlindSpec, task: Task) -> None:
    rows = pd.read_parquet(task.upstream["data"] / "rows.parquet")
    roles = rows["role"].to_numpy(dtype=str)
    members = member_ids(roles, spec.n_train, spec.seed, with_validation=spec.with_validation)
    rows["member"] = np.isin(rows["id"], members)
    attacked = rows["member"] | (rows["role"] == "nonmember")
    if manifest_of(task.upstream["data"])["spec"].get("source", {}).get("keeps_repeats"):
        # A text with more copies is likelier to be a member, which is no leak of the model's. So
        # only texts with the usual number of copies, mostly one, are compared, and each once.
        copies = rows.groupby("text")["id"].transform("size")
        attacked &= copies == rows["text"].value_counts().mode()[0]
        attacked &= ~rows["text"].where(attacked).duplicated()
    rows = rows[attacked]
    scores = blind_scores(
        rows["text"].tolist(), rows["label"].to_numpy(), rows["member"].to_numpy()
    )
    rows[["id", "member"]].assign(score=scores).to_parquet(
        task.output / "blind.parquet", index=False
    )


def stored_outputs(path: Path, task: Task) -> Outputs:
    """A file of logits, with the public model's scores if the task has those."""
    outputs = read_outputs(path)
    if "public" not in task.upstream:
        return outputs
    public = pd.read_parquet(task.upstream["public"] / "public.parquet").set_index("id")
    ids = pd.read_parquet(path, columns=["id"])["id"]
    return replace(outputs, public=public.loc[ids, path.name.partition(".")[0]].to_numpy())


def _mitigated(outputs: Outputs, spec: AttackSpec, noise_draws: int) -> Outputs | None:
    mitigation, likelihood = spec.mitigation, spec.settings.likelihood
    if mitigation.queries:
        passes_per_row = 1 if outputs.n_tokens is None else outputs.logits.shape[1] * noise_draws
        return within_budget(outputs, mitigation.queries, passes_per_row)
    if mitigation.clip:
        return clipped(outputs, mitigation.clip, likelihood)
    if mitigation.temperature != 1:
        return tempered(outputs, mitigation.temperature)
    return outputs


def _group_masks(folder: Path, ids: pd.Series, label: Ints) -> dict[str, Bools]:
    """The rows of each group, under the name <attribute>=<value>/<label>."""
    if not (folder / attributes.FILE).exists():
        return {}
    table = pd.read_parquet(folder / attributes.FILE).loc[ids]
    masks = {}
    for column in table:
        attribute = column.partition("/")[2]  # a column is named <family>/<attribute>
        for value in table[column].cat.categories:
            has_value = (table[column] == value).to_numpy()
            for k in np.unique(label):
                masks[f"{attribute}={value}/{k}"] = has_value & (label == k)
    return masks


def _rare(path: Path, task: Task) -> Outputs | None:
    paths = [x for x in (path, path.with_suffix(".shifted.parquet")) if x.exists()]
    parts = [stored_outputs(x, task) for x in paths]
    known = [name for name, values in vars(parts[0]).items() if values is not None]
    outputs = Outputs(**{name: np.concatenate([vars(x)[name] for x in parts]) for name in known})
    ids = pd.concat(pd.read_parquet(x, columns=["id"])["id"] for x in paths)
    groups = np.stack(list(_group_masks(path.parent, ids, outputs.label).values()))
    usual = np.arange(len(ids)) < len(parts[0].label)
    return rare_rows(replace(outputs, blocks=blocks_of(ids.to_numpy())), rare_groups(groups, usual))


def _with_references(spec: AttackSpec, task: Task, scoring: str) -> View:
    """The attacked model and its reference models, on the rows that can be calibrated: those that
    some reference models were trained on, and others were not."""
    folders = [path for role, path in task.upstream.items() if role.startswith(REFERENCE)]
    if len(folders) != spec.references:
        raise UserError(
            f"{spec.references} reference models were asked for, and {len(folders)} are present. "
            "Train the rest, or lower beyond.references."
        )
    folders.insert(0, task.upstream["logits"])
    if not (folders[0] / f"{scoring}.population.parquet").exists():
        raise UserError("RMIA needs population rows. Reserve some with roles.population.")
    rows = [read_outputs(folder / f"{scoring}.parquet") for folder in folders]
    populations = [read_outputs(folder / f"{scoring}.population.parquet") for folder in folders]
    trained_on = np.stack([model.member for model in rows[1:]])
    audited = np.flatnonzero(trained_on.any(0) & ~trained_on.all(0))
    target, *references = (
        View(outputs.take(audited), spec.settings, View(population, spec.settings))
        for outputs, population in zip(rows, populations, strict=True)
    )
    ids = pd.read_parquet(folders[0] / f"{scoring}.parquet", columns=["id"])["id"].to_numpy()
    outputs = replace(target.outputs, blocks=blocks_of(ids[audited]))
    return replace(target, outputs=outputs, references=references)


def _fit(view: View) -> dict[str, float | bool]:
    """How well the model fits its members, and other rows. The loss is -log p(x, y) per token
    where the logits are likelihoods, and -log p(y | x) elsewhere."""
    outputs, member = view.outputs, view.outputs.member
    members, others = (utility(outputs.label[x], outputs.prediction[x]) for x in (member, ~member))
    log_p = log_expit(view.log_odds) if outputs.n_tokens is None else view.per_token
    losses = -view.at_label(log_p)
    return {
        "learned": others.learned,
        "undertrained": not (members.learned or others.learned),
        "member_accuracy": members.accuracy,
        "member_loss": float(losses[member].mean()),
        "nonmember_loss": float(losses[~member].mean()),
    }


def _assess_file(spec: AttackSpec, task: Task, path: Path) -> dict[str, Any] | None:
    """Attacks one file of logits. Returns None if the budget of queries allows too few rows."""
    attacks = run_with(spec.suite)
    if spec.suite == "calibrated":
        view = _with_references(spec, task, path.stem)
        report = assess(view, attacks, curves=True)
        report["utility"] |= _fit(view)
        return report
    ids = pd.read_parquet(path, columns=["id"])["id"]
    stored = replace(stored_outputs(path, task), blocks=blocks_of(ids.to_numpy()))
    outputs = _mitigated(stored, spec, manifest_of(path.parent)["spec"]["noise_draws"] or 1)
    if outputs is None:
        return None
    groups = {} if spec.mitigation.queries else _group_masks(path.parent, ids, outputs.label)
    model = json.loads((path.parent / "model.json").read_text())
    paired = {name: outputs.label == model[f"{name}_class"] for name in ("majority", "minority")}
    view = View(outputs, spec.settings)
    report = assess(view, attacks, groups=groups, paired=paired)
    if spec.suite == "strongest":
        if groups and outputs is stored and (rare := _rare(path, task)):
            report["rare"] = assess(View(rare, spec.settings), attacks)
        for name, attack in report["attacks"].items():
            attack["tpr_ci"] = roc.tpr_interval(view.scores[name], outputs.member, 0.01)
    # Whether the model has learned does not depend on a mitigation, or on the attacker's budget.
    report["utility"] |= _fit(View(stored, spec.settings))
    return report | {"deviations": pairing.of_utility(outputs)}


def write_attacks(task: Task, reports: dict[str, Any]) -> None:
    """`reports` are by scoring."""
    blind = pd.read_parquet(task.upstream["blind"] / "blind.parquet")
    result = {
        "model": json.loads((task.upstream["logits"] / "model.json").read_bytes()),
        "blind_auroc": roc.auroc(blind["score"].to_numpy(), blind["member"].to_numpy()),
        "scorings": {name: report for name, report in reports.items() if report},
    }
    (task.output / "attacks.json").write_text(json.dumps(result, allow_nan=False))


def run_attack(spec: AttackSpec, task: Task) -> None:
    suffix = f".epoch{spec.epoch}" if spec.epoch else ""
    paths = {name: task.upstream["logits"] / f"{name}{suffix}.parquet" for name in SCORINGS}
    write_attacks(task, {k: _assess_file(spec, task, p) for k, p in paths.items() if p.exists()})
