"""The `aggregate` stage: gathers the results of many models into one tidy table."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.metrics.blocks import DEVIATIONS
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.results import AggregateSpec, Cell, GroupsAggregateSpec, HistorySpec

Row = dict[str, Any]


def each_cell(cells: tuple[Cell, ...], task: Task) -> Iterator[tuple[Row, Path]]:
    """For each cell (one model of the grid), the columns that identify it and its input folder."""
    for index, cell in enumerate(cells):
        columns = cell.model_dump(exclude={"mitigation", "snapshots"}, exclude_defaults=True)
        columns |= {"n_train": str(cell.n_train), "recipe": cell.recipe}
        columns |= cell.mitigation.model_dump(exclude_defaults=True)
        yield columns, task.upstream[str(index)]


def _deviations(result: dict[str, Any]) -> Row:
    return {name + DEVIATIONS: values for name, values in result.get("deviations", {}).items()}


def attack_columns(name: str, attack: dict[str, Any]) -> Row:
    return {
        "attack": name,
        "auroc": attack["auroc"],
        "auroc_low": attack["auroc_ci"][0],
        "auroc_high": attack["auroc_ci"][1],
        **{f"tpr_at_{fpr}": tpr for fpr, tpr in attack["tpr_at_fpr"].items()},
        "attack_accuracy": attack["attack_accuracy"],
        "shuffled_auroc": attack["shuffled_auroc"],
        "shuffled_low": attack["shuffled_auroc_ci"][0],
        "shuffled_high": attack["shuffled_auroc_ci"][1],
    }


def _on_rare_rows(assessed: dict[str, Any] | None, name: str) -> Row:
    if assessed is None:
        return {}
    attack = assessed["attacks"][name]
    return {
        "auroc_rare": attack["auroc"],
        "auroc_rare" + DEVIATIONS: attack["deviations"]["auroc"],
        "rare_members": assessed["n_members"],
        "rare_nonmembers": assessed["n_nonmembers"],
    }


def _attack_rows(columns: Row, stored: dict[str, Any]) -> Iterator[Row]:
    model = {name: value for name, value in stored["model"].items() if name != "corpus"}
    for scoring in PARADIGMS[columns["paradigm"]].scoring_names:
        # A scoring is absent where a budget of queries allows too few rows to attack.
        assessed = stored["scorings"].get(scoring, {"attacks": {}})
        for name, attack in assessed["attacks"].items():
            yield {
                **columns,
                "paradigm": scoring,
                **attack_columns(name, attack),
                "auroc_majority": attack["auroc_by_class"][model["majority_class"]],
                "auroc_minority": attack["auroc_by_class"][model["minority_class"]],
                **{f"auroc_{group}": x for group, x in attack.get("auroc_by_group", {}).items()},
                **{key: attack[key] for key in ("curve", "chosen") if key in attack},
                **dict(zip(("tpr_low", "tpr_high"), attack.get("tpr_ci", ()), strict=False)),
                **assessed["utility"],
                "blind_auroc": stored["blind_auroc"],
                "likelihood": assessed["likelihood"],
                "rows_attacked": assessed["n_members"] + assessed["n_nonmembers"],
                "n_nonmembers": assessed["n_nonmembers"],
                **model,
                **_deviations(assessed),
                **_deviations(attack),
                **_on_rare_rows(assessed.get("rare"), name),
            }


def run(spec: AggregateSpec, task: Task) -> None:
    """Writes a row for each model, scoring (way of getting logits from it) and attack."""
    rows = [
        row
        for columns, folder in each_cell(spec.cells, task)
        for row in _attack_rows(columns, json.loads((folder / "attacks.json").read_bytes()))
    ]
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")


def group_rows(columns: Row, stored: dict[str, Any]) -> Iterator[Row]:
    test, model = stored["test"], stored["model"]
    columns |= {name: test[name] for name in ("accuracy", "f1", "majority_accuracy")}
    columns["n_test"] = test["rows"]
    columns |= {name: model[name] for name in ("n_members", "parameters", "val_f1", "kept_epoch")}
    for family, report in stored["families"].items():
        low, high = report["worst_group_accuracy_ci"] or (None, None)
        shared = columns | {
            "beats_majority": test["beats_majority"],
            "learned": test.get("learned"),
            "collapsed": report["collapsed"],
            "shifted_accuracy": report["accuracy"] if family == "style" else None,
            "groups": family,
            "worst_group_accuracy": report["worst_group_accuracy"],
            "worst_group_low": low,
            "worst_group_high": high,
            "worst_group_rows": report["worst_group"] and report["worst_group"]["count"],
            **_deviations(test),
            **_deviations(report),
        }
        if tuned := report.get("tuned"):
            shared["tuned_worst_group"] = tuned["worst_group_accuracy"]
            shared["tuned_worst_group" + DEVIATIONS] = tuned["deviations"]["worst_group_accuracy"]
        for group in report["groups"]:
            low, high = group["accuracy_ci"] or (None, None)
            yield shared | {
                **{name: group[name] for name in ("attribute", "value", "label", "count")},
                "group_accuracy": group["accuracy"],
                "group_low": low,
                "group_high": high,
            }


def run_groups(spec: GroupsAggregateSpec, task: Task) -> None:
    """Writes a row for each model and group of test rows."""
    rows = [
        row
        for columns, folder in each_cell(spec.cells, task)
        for row in group_rows(columns, json.loads((folder / "groups.json").read_bytes()))
    ]
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")


def run_history(spec: HistorySpec, task: Task) -> None:
    """Writes a row for each model and validation."""
    rows = []
    for columns, folder in each_cell(spec.cells, task):
        kept = json.loads((folder / "model.json").read_bytes())["kept_epoch"]
        for entry in json.loads((folder / "history.json").read_bytes()):
            rows.append(columns | entry | {"kept": entry["epoch"] == kept})
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")
