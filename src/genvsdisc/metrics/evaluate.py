"""The `evaluate` stage: a stored model's accuracy by group."""

import json

import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.metrics.groups import evaluate
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.results import GroupsSpec


def run(spec: GroupsSpec, task: Task) -> None:
    """`test` is the non-members. Groups are of those and of the shifted rows, if there are any."""
    folder = task.upstream["logits"]
    # A model's scorings all give one prediction.
    stem = next(folder / name for name in PARADIGMS if (folder / f"{name}.parquet").exists())
    scored = pd.read_parquet(stem.with_suffix(".parquet"))
    test = everyone = scored[~scored["member"]]
    if (shifted := stem.with_suffix(".shifted.parquet")).exists():
        everyone = pd.concat([test, pd.read_parquet(shifted)])
    classes = range(len(scored.filter(like="logit_").columns))

    def report(rows: pd.DataFrame, groups: dict[str, pd.Series]) -> dict[str, object]:
        label, prediction = (pd.Categorical(rows[n], classes) for n in ("label", "prediction"))
        return evaluate(label, prediction, groups)

    known = pd.read_parquet(task.upstream.get("attributes", folder) / attributes.FILE).loc[
        everyone["id"]
    ]
    result = {
        "model": json.loads((folder / "model.json").read_text()),
        "test": report(test, {}),
        "families": {n: report(everyone, own) for n, own in attributes.families(known).items()},
    }
    (task.output / "groups.json").write_text(json.dumps(result, indent=1, allow_nan=False))
