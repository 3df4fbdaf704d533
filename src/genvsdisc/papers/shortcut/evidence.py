"""Adds the columns that the shortcut paper's claims compare."""

from typing import Any

import pandas as pd

from genvsdisc.papers.shortcut.results import toy_fits


def toys(rows: pd.DataFrame, base: dict[str, Any]) -> pd.DataFrame:
    """`matched` marks the networks with the base width and depth, which the paper compares."""
    fits = toy_fits(rows)
    return fits.assign(matched=(fits["width"] == base["width"]) & (fits["depth"] == base["depth"]))
