"""Selects the rows of the shortcut paper's results that its figures, tables and claims use."""

import pandas as pd

from genvsdisc.metrics.controls import model_keys


def one_row_per_model(groups: pd.DataFrame) -> pd.DataFrame:
    """Reduces a row for each group to a row for each model and family of groups. The overall and
    worst-group accuracies are repeated on every group's row, so they are kept."""
    return groups.drop_duplicates([*model_keys(groups), "groups"])


def toy_fits(results: pd.DataFrame) -> pd.DataFrame:
    """The accuracies of the toy models, without the rows that map their decision boundaries."""
    fits = results[results["kind"] == "fit"].dropna(axis=1, how="all").drop(columns="kind")
    return fits.astype({"collapsed": bool, "beats_majority": bool, "learned": bool})
