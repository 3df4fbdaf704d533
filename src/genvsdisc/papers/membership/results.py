"""Selects the rows of the LDA study that its figures and Table 8 both show."""

import pandas as pd

SHOWN_SIZES = 2  # the paper shows the first two training sizes, and leaves out the largest


def at_shown_sizes(results: pd.DataFrame) -> pd.DataFrame:
    return results[results["n_train"].isin(results["n_train"].unique()[:SHOWN_SIZES])]


def overlaps(results: pd.DataFrame) -> pd.DataFrame:
    """For each setting and seed: the overlap of Lemma 3.3, and the AUROC that log p(x) adds."""
    rows = at_shown_sizes(results).dropna(subset="overlap")
    return rows[["prior", "d", "n_train", "mu", "seed", "overlap", "auroc_gap"]]
