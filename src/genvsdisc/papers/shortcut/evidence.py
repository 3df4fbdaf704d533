"""Adds the columns that the shortcut paper's claims compare."""

from typing import Any

import pandas as pd

from genvsdisc.papers.evidence import INTERVAL_WIDTH, proportion_error
from genvsdisc.papers.shortcut.results import fits_of, models_of


def groups(rows: pd.DataFrame) -> pd.DataFrame:
    rows = models_of(rows)
    width = rows["worst_group_high"] - rows["worst_group_low"]
    return rows.assign(
        worst_group_accuracy_error=width / INTERVAL_WIDTH,
        accuracy_error=proportion_error(rows["accuracy"], rows["n_test"]),
    )


def toys(rows: pd.DataFrame, base: dict[str, Any]) -> pd.DataFrame:
    """`matched` marks the networks of the paper's own comparison, whose shape is held fixed."""
    fits = fits_of(rows)
    return fits.assign(matched=(fits["width"] == base["width"]) & (fits["depth"] == base["depth"]))
