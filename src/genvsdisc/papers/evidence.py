"""Prepares the tables that any paper's claims may be tested on.

A column `<value>_error` is the standard error of that value over the test rows. A simulation needs
none, since each of its seeds draws new rows.
"""

import numpy as np
import pandas as pd

from genvsdisc.papers.claims import UNVARIED

INTERVAL_WIDTH = 2 * 1.96  # a 95% interval is this many standard errors wide


def proportion_error(proportion: pd.Series, count: pd.Series) -> pd.Series:
    return np.sqrt(proportion * (1 - proportion) / count)


def attacks(rows: pd.DataFrame) -> pd.DataFrame:
    """Fills in the columns that only some studies vary, and adds the standard errors."""
    rows = rows.reindex(columns=rows.columns.union(list(UNVARIED))).fillna(UNVARIED)
    return rows.assign(
        pretrained=rows["size"] == "pretrained",
        auroc_error=(rows["auroc_high"] - rows["auroc_low"]) / INTERVAL_WIDTH,
        f1_error=proportion_error(rows["f1"], rows["n_nonmembers"]),  # as if it were an accuracy
    )
