"""Adds the columns that the membership paper's claims compare."""

import pandas as pd


def divergences(rows: pd.DataFrame) -> pd.DataFrame:
    """`excess` is the divergence beyond what finite samples alone give."""
    return rows.assign(excess=rows["jsd"] - rows["jsd_shuffled"])


def lda(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(contaminated=rows["contamination"] > 0)
