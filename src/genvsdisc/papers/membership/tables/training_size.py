"""Tables 15, 16 and 19: leakage against the number of training rows."""

from collections.abc import Callable

import pandas as pd

from genvsdisc.metrics.controls import MODEL_COLUMNS
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import (
    count_weak,
    embolden,
    mean,
    mean_std,
    table_drawing,
)
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def _by_training_size(rows: pd.DataFrame, cell: Callable[[pd.DataFrame], str]) -> list[str]:
    return [cell(part) for _, part in rows.groupby("n_train", sort=False)]


def _attack_rows(part: pd.DataFrame, cell: Callable[[pd.DataFrame], str]) -> list[list[str]]:
    attacks = part.groupby("attack", sort=False)
    return [
        [style.GRID_ATTACKS[str(name)], *_by_training_size(runs, cell)] for name, runs in attacks
    ]


def _utility_rows(part: pd.DataFrame) -> list[list[str]]:
    models = part.drop_duplicates(MODEL_COLUMNS)
    return [
        ["Accuracy", *_by_training_size(models, lambda runs: mean_std(runs["accuracy"]))],
        ["Did not learn", *_by_training_size(models, count_weak)],
    ]


def _header(results: pd.DataFrame) -> list[str]:
    return ["Attack", *map(style.rows, results["n_train"].unique())]


def by_attack(results: pd.DataFrame) -> Drawing:
    """Tables 15 and 16. The paper names no paradigm, so we pool them. The CSV has each."""
    blocks = []
    for size, part in results.groupby("size", sort=False):
        rows = _attack_rows(part, lambda runs: mean_std(runs["auroc"]))
        for column in range(1, len(rows[0])):
            embolden([(row, column) for row in rows], highest=True)
        blocks += [Block(style.models(size), rows), Block("The classifiers", _utility_rows(part))]
    caption = "Membership inference AUROC by number of training rows"
    if "fixed_epochs" in results:
        caption += f", after {results['fixed_epochs'].iloc[0]} epochs with no early stopping"
    pooled = f"Pooled over {', '.join(map(style.label, results['paradigm'].unique()))}."
    table = Table(f"{caption}.", _header(results), blocks)
    return table_drawing(table, results, pooled, "Bold: the highest in each column.")


def table19(results: pd.DataFrame) -> Drawing:
    blocks = [
        Block(
            f"{style.label(paradigm)}, {style.models(size).lower()}",
            _attack_rows(part, lambda runs: mean(runs["tpr_at_0.1"])) + _utility_rows(part),
        )
        for (size, paradigm), part in results.groupby(["size", "paradigm"], sort=False)
    ]
    caption = "True-positive rate at a false-positive rate of 0.1, by number of training rows."
    return table_drawing(Table(caption, _header(results), blocks), results, "Chance is 0.1.")
