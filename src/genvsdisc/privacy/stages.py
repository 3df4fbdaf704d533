"""The store's runners for the attacks and the blind control."""

import json

import numpy as np
import pandas as pd

from genvsdisc.data.roles import member_ids
from genvsdisc.plan.paradigms import SCORINGS
from genvsdisc.plan.specs import AttackSpec, BlindSpec
from genvsdisc.plan.store import Task, stored_spec
from genvsdisc.privacy import roc
from genvsdisc.privacy.assess import assess
from genvsdisc.privacy.attacks import Outputs
from genvsdisc.privacy.blind import blind_scores
from genvsdisc.privacy.files import read_outputs
from genvsdisc.privacy.mitigations import clipped, tempered, within_budget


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


def run_attack(spec: AttackSpec, task: Task) -> None:
    logits = task.upstream["logits"]
    blind = pd.read_parquet(task.upstream["blind"] / "blind.parquet")
    noise_draws, scorings = stored_spec(logits)["noise_draws"] or 1, {}
    for path in (logits / f"{name}.parquet" for name in SCORINGS):
        if path.exists() and (outputs := _mitigated(read_outputs(path), spec, noise_draws)):
            scorings[path.stem] = assess(outputs, spec.settings)
    result = {
        "model": json.loads((logits / "model.json").read_text()),
        "blind_auroc": roc.auroc(blind["score"].to_numpy(), blind["member"].to_numpy()),
        "scorings": scorings,
    }
    (task.output / "attacks.json").write_text(json.dumps(result, indent=1, allow_nan=False))
