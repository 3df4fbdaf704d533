"""What the tables of attack results share."""

from collections.abc import Sequence

import pandas as pd

from genvsdisc.metrics.controls import MODEL, control_notes, flagged
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Bold, Table

MISSING = "–"
WEAK = "†"


def mean_std(values: pd.Series, digits: int = 2) -> str:
    values = values.dropna()
    if values.empty:
        return MISSING
    return f"{values.mean():.{digits}f}" + (f" ± {values.std():.{digits}f}" * (len(values) > 1))


def mean(values: pd.Series) -> str:
    return MISSING if values.isna().all() else f"{values.mean():.3f}"


def marked(text: str, models: pd.DataFrame) -> str:
    return text + WEAK * bool(flagged(models).any())


def embolden(places: Sequence[tuple[list[str], int]], *, highest: bool) -> None:
    """By the digits shown, so that cells which read the same are treated the same."""
    means = [float(row[column].split()[0].rstrip(WEAK)) for row, column in places]
    for (row, column), value in zip(places, means, strict=True):
        if value == (max(means) if highest else min(means)):
            row[column] = Bold(row[column])


def weak_share(results: pd.DataFrame) -> str:
    weak = flagged(results.drop_duplicates(MODEL))
    return f"{weak.sum():,} of {len(weak):,}"


def table_drawing(table: Table, results: pd.DataFrame, *remarks: str) -> Drawing:
    """With the notes that say what the cells are."""
    text = "".join(cell for block in table.blocks for row in block.rows for cell in row)
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    notes = [
        f"Mean{' ± standard deviation' * ('±' in text)} over models: {datasets}; "
        f"{style.seeds(results)}.",
        *remarks,
        *[f"{WEAK} A model there has not beaten the majority class."] * (WEAK in text),
        *control_notes(results),
    ]
    return Drawing(table, results, notes)
