"""Adds the columns that the shortcut paper's claims compare."""

from typing import Any

import pandas as pd

from genvsdisc.papers.evidence import INTERVAL_WIDTH, proportion_error
from genvsdisc.papers.shortcut.results import one_row_per_model, toy_fits


def groups(rows: pd.DataFrame) -> pd.DataFrame:
    rows = one_row_per_model(rows)
    width = rows["worst_group_high"] - rows["worst_group_low"]
    return rows.assign(
        worst_group_accuracy_error=width / INTERVAL_WIDTH,
        accuracy_error=proportion_error(rows["accuracy"], rows["n_test"]),
    )


def toys(rows: pd.DataFrame, base: dict[str, Any]) -> pd.DataFrame:
    """`matched` marks the networks with the base width and depth, which the paper compares."""
    fits = toy_fits(rows)
    return fits.assign(matched=(fits["width"] == base["width"]) & (fits["depth"] == base["depth"]))
