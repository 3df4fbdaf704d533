"""The store's runners for the attacks and the blind control."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.data.roles import member_ids
from genvsdisc.data.rows import Ints
from genvsdisc.errors import UserError
from genvsdisc.plan.paradigms import SCORINGS
from genvsdisc.plan.specs import REFERENCE, AttackSpec, BlindSpec
from genvsdisc.plan.store import Task, stored_spec
from genvsdisc.privacy import roc
from genvsdisc.privacy.assess import assess
from genvsdisc.privacy.attacks import Outputs
from genvsdisc.privacy.blind import blind_scores
from genvsdisc.privacy.calibrated import Scored, calibrated_scores
from genvsdisc.privacy.channels import channel_scores
from genvsdisc.privacy.files import read_outputs
from genvsdisc.privacy.mitigations import clipped, tempered, within_budget
from genvsdisc.privacy.roc import Bools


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


def _mitigated(outputs: Outputs, spec: AttackSpec, noise_draws: int) -> Outputs | None:
    asked, likelihood = spec.mitigation, spec.settings.likelihood
    if asked.queries:
        passes = 1 if outputs.n_tokens is None else outputs.logits.shape[1] * noise_draws
        return within_budget(outputs, asked.queries, passes)
    if asked.clip:
        return clipped(outputs, asked.clip, likelihood)
    return outputs if asked.temperature == 1 else tempered(outputs, asked.temperature, likelihood)


def _groups(folder: Path, ids: pd.Series, label: Ints) -> dict[str, Bools]:
    """Each as <attribute>=<value>/<label>."""
    if not (folder / attributes.FILE).exists():
        return {}
    known = pd.read_parquet(folder / attributes.FILE).loc[ids]
    return {
        f"{name.partition('/')[2]}={value}/{own}": (known[name] == value).to_numpy()
        & (label == own)
        for name in known
        for value in known[name].cat.categories
        for own in np.unique(label)
    }


def _calibrated(spec: AttackSpec, task: Task, scoring: str) -> dict[str, Any]:
    """Only the rows that the reference models disagree on are attacked."""
    folders = [path for role, path in task.upstream.items() if role.startswith(REFERENCE)]
    folders.insert(0, task.upstream["logits"])
    if not (folders[0] / f"{scoring}.population.parquet").exists():
        raise UserError("RMIA needs population rows. Reserve some with roles.population.")
    rows, population = (
        [read_outputs(folder / f"{scoring}{part}.parquet") for folder in folders]
        for part in ("", ".population")
    )
    inside = np.stack([model.member for model in rows[1:]])
    audited = np.flatnonzero(inside.any(0) & ~inside.all(0))
    target, *references = (
        Scored(r.take(audited), z) for r, z in zip(rows, population, strict=True)
    )
    likelihood = spec.settings.likelihood
    others = channel_scores(target.rows, likelihood)
    others |= calibrated_scores(target, references, spec.references, likelihood)
    return assess(target.rows, spec.settings, others=others, curves=True)


def _assessed(spec: AttackSpec, task: Task, path: Path) -> dict[str, Any] | None:
    if spec.suite == "calibrated":
        return _calibrated(spec, task, path.stem)
    outputs = _mitigated(read_outputs(path), spec, stored_spec(path.parent)["noise_draws"] or 1)
    if outputs is None:
        return None
    options: dict[str, Any] = {}
    if spec.suite == "channels":
        options = {"others": channel_scores(outputs, spec.settings.likelihood), "only_others": True}
    if not spec.mitigation.queries:
        ids = pd.read_parquet(path, columns=["id"])["id"]
        options["groups"] = _groups(path.parent, ids, outputs.label)
    return assess(outputs, spec.settings, **options)


def run_attack(spec: AttackSpec, task: Task) -> None:
    logits, part = task.upstream["logits"], f".epoch{spec.epoch}" * bool(spec.epoch)
    blind = pd.read_parquet(task.upstream["blind"] / "blind.parquet")
    paths = {name: logits / f"{name}{part}.parquet" for name in SCORINGS}
    reports = {name: _assessed(spec, task, path) for name, path in paths.items() if path.exists()}
    result = {
        "model": json.loads((logits / "model.json").read_text()),
        "blind_auroc": roc.auroc(blind["score"].to_numpy(), blind["member"].to_numpy()),
        "scorings": {name: report for name, report in reports.items() if report},
    }
    (task.output / "attacks.json").write_text(json.dumps(result, indent=1, allow_nan=False))
