"""Adds the columns that the membership paper's claims compare."""

import pandas as pd

from genvsdisc.papers.evidence import attacks


def divergences(rows: pd.DataFrame) -> pd.DataFrame:
    """`excess` is the divergence beyond what finite samples alone give."""
    return rows.assign(excess=rows["jsd"] - rows["jsd_shuffled"])


def lda(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(contaminated=rows["contamination"] > 0)


def progress(rows: pd.DataFrame) -> pd.DataFrame:
    """A run's snapshot is a model trained for that many epochs, with no early stopping."""
    return attacks(rows.assign(fixed_epochs=rows.get("epoch")))
