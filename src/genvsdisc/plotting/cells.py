"""Formats the cells of the tables of attack results, and writes the notes that explain them."""

from collections.abc import Sequence

import pandas as pd

from genvsdisc.metrics.controls import MODEL_COLUMNS, accuracy_note, control_notes, is_weak
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Bold, Table

MISSING = "–"
WEAK = "†"  # marks a cell with a weak model, which is one that has not learned
WEAK_NOTE = f"{WEAK} A model in this cell has not learned: it does no better than guessing."


def mean_std(values: pd.Series, digits: int = 2) -> str:
    values = values.dropna()
    if values.empty:
        return MISSING
    if len(values) == 1:
        return f"{values.mean():.{digits}f}"
    return f"{values.mean():.{digits}f} ± {values.std():.{digits}f}"


def mean(values: pd.Series) -> str:
    return MISSING if values.isna().all() else f"{values.mean():.3f}"


def mark_if_weak(text: str, models: pd.DataFrame) -> str:
    return text + WEAK if is_weak(models).any() else text


def embolden(places: Sequence[tuple[list[str], int]], *, highest: bool) -> None:
    """Makes the highest or lowest of these cells bold, in place. A place is a row and an index.
    The printed digits are compared, so that cells which read the same are treated the same."""
    means = [float(row[column].split()[0].rstrip(WEAK)) for row, column in places]
    for (row, column), value in zip(places, means, strict=True):
        if value == (max(means) if highest else min(means)):
            row[column] = Bold(row[column])


def count_weak(results: pd.DataFrame) -> str:
    """How many of the models have not learned, such as "2 of 10"."""
    weak = is_weak(results.drop_duplicates(MODEL_COLUMNS))
    return f"{weak.sum():,} of {len(weak):,}"


def table_drawing(table: Table, results: pd.DataFrame, *remarks: str) -> Drawing:
    """The table with its notes: what is averaged, the `remarks`, any marks, and the controls."""
    text = "".join(cell for block in table.blocks for row in block.rows for cell in row)
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    statistic = "Mean ± standard deviation" if "±" in text else "Mean"
    notes = [f"{statistic} over the models for {datasets}, with {style.seeds(results)}.", *remarks]
    if WEAK in text:
        notes.append(WEAK_NOTE)
    return Drawing(table, results, [*notes, accuracy_note(results), *control_notes(results)])
