"""The `evaluate` stage: a stored model's accuracy by group."""

import json

import numpy as np
import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.data.rows import Bools, Floats, Ints, equal_weights
from genvsdisc.errors import UserError
from genvsdisc.metrics.blocks import blocks_of, from_influence
from genvsdisc.metrics.groups import evaluate
from genvsdisc.models.prior import fitted_log_prior
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.results import GroupsSpec

FOLDS = 4


def _judged(label: pd.Series, groups: dict[str, pd.Series], least: int) -> list[Bools]:
    """The rows of each group that is large enough."""
    masks = [
        (np.asarray(values) == value) & (label == k).to_numpy()
        for values in groups.values()
        for value in pd.Series(values).dropna().unique()
        for k in label.unique()
    ]
    judged = [mask for mask in masks if mask.sum() >= least]
    if groups and not judged:
        raise UserError(f"No group has {least} held-out rows. Give more rows, or merge values.")
    return judged


def _deviations(right: Bools, groups: list[Bools], blocks: Ints) -> dict[str, list[float]]:
    """Of the worst group's accuracy, or of the overall accuracy if there are no groups."""
    rows = min(groups, key=lambda mask: right[mask].mean(), default=np.ones_like(right))
    influence = (right[rows] - right[rows].mean()) / rows.sum()
    name = "worst_group_accuracy" if groups else "accuracy"
    return {name: from_influence(influence, blocks[rows])}


def tuned_predictions(logits: Floats, label: Ints, groups: list[Bools], blocks: Ints) -> Ints:
    """With a term added to each class's logit, under which every group counts alike. It is fitted
    on the other folds. Two models' worst groups can differ by their thresholds alone."""
    weights = equal_weights([np.flatnonzero(mask) for mask in groups], len(label))
    predictions: Ints = logits.argmax(1)
    for fold in range(FOLDS):
        own = blocks % FOLDS == fold
        if (others := ~own & (weights > 0)).any():
            scaled = weights[others] / weights[others].mean()
            prior = fitted_log_prior(logits[others], label[others], scaled)
            predictions[own] = (logits[own] + prior).argmax(1)
    return predictions


def run(spec: GroupsSpec, task: Task) -> None:
    """Writes the overall accuracy on the non-members, as `test`, and the accuracy of each group.

    Groups also include any shifted rows: the non-members written in their other style, or more rows
    of the rare groups.
    """
    folder = task.upstream["logits"]
    # All scorings of a model give the same predictions, so one file is enough.
    stem = next(folder / name for name in PARADIGMS if (folder / f"{name}.parquet").exists())
    scored = pd.read_parquet(stem.with_suffix(".parquet"))
    test = all_rows = scored[~scored["member"]]
    if (shifted := stem.with_suffix(".shifted.parquet")).exists():
        all_rows = pd.concat([test, pd.read_parquet(shifted)])
    classes = range(len(scored.filter(like="logit_").columns))

    def report(rows: pd.DataFrame, groups: dict[str, pd.Series]) -> dict[str, object]:
        label = pd.Categorical(rows["label"], classes)
        prediction = pd.Categorical(rows["prediction"], classes)
        right = (rows["label"] == rows["prediction"]).to_numpy()
        blocks = blocks_of(rows["id"].to_numpy())
        deviations = _deviations(right, _judged(rows["label"], groups, spec.least), blocks)
        return evaluate(label, prediction, groups, spec.least) | {"deviations": deviations}

    def of_family(groups: dict[str, pd.Series]) -> dict[str, object]:
        found = report(all_rows, groups)
        if spec.tuned:
            logits, label = all_rows.filter(like="logit_").to_numpy(float), all_rows["label"]
            masks, blocks = _judged(label, groups, spec.least), blocks_of(all_rows["id"].to_numpy())
            tuned = tuned_predictions(logits, label.to_numpy(), masks, blocks)
            found["tuned"] = report(all_rows.assign(prediction=tuned), groups)
        return found

    attribute_file = task.upstream.get("attributes", folder) / attributes.FILE
    families = attributes.families(pd.read_parquet(attribute_file).loc[all_rows["id"]])
    result = {
        "model": json.loads((folder / "model.json").read_text()),
        "test": report(test, {}),
        "families": {name: of_family(family) for name, family in families.items()},
    }
    (task.output / "groups.json").write_text(json.dumps(result, indent=1, allow_nan=False))
