"""Adds the columns that the shortcut paper's claims compare."""

from typing import Any

import pandas as pd

from genvsdisc.papers.shortcut.results import toy_fits


def toys(rows: pd.DataFrame, base: dict[str, Any]) -> pd.DataFrame:
    """`matched` marks the networks with the base width and depth, which the paper compares.
    `at_base` marks the point that the sweep starts from."""
    fits = toy_fits(rows)
    same = fits[list(base)] == pd.Series(base)
    return fits.assign(matched=same["width"] & same["depth"], at_base=same.all(axis=1))
