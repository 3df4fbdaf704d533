"""The `aggregate` stage: one tidy table, with a row for each model, scoring and attack."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from genvsdisc.plan.paradigms import PARADIGMS
from genvsdisc.plan.specs import AggregateSpec, Cell
from genvsdisc.plan.store import Task


def _rows(cell: Cell, stored: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for scoring in PARADIGMS[cell.paradigm].scorings:
        assessed = stored["scorings"][scoring]
        for name, attack in assessed["attacks"].items():
            yield {
                **cell.model_dump(),
                "paradigm": scoring,
                "n_train": str(cell.n_train),
                "attack": name,
                "auroc": attack["auroc"],
                "auroc_low": attack["auroc_ci"][0],
                "auroc_high": attack["auroc_ci"][1],
                **{f"tpr_at_{fpr}": tpr for fpr, tpr in attack["tpr_at_fpr"].items()},
                "attack_accuracy": attack["attack_accuracy"],
                **assessed["utility"],
                "shuffled_auroc": attack["shuffled_auroc"],
                "shuffled_low": attack["shuffled_auroc_ci"][0],
                "shuffled_high": attack["shuffled_auroc_ci"][1],
                "blind_auroc": stored["blind_auroc"],
                "likelihood": assessed["likelihood"],
                "n_nonmembers": assessed["n_nonmembers"],
                **stored["model"],
            }


def run(spec: AggregateSpec, task: Task) -> None:
    rows = [
        row
        for index, cell in enumerate(spec.cells)
        for row in _rows(
            cell, json.loads((task.upstream[str(index)] / "attacks.json").read_bytes())
        )
    ]
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")
