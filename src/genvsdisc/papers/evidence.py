"""Prepares the tables that any paper's claims may be tested on."""

import pandas as pd

from genvsdisc.metrics.blocks import DEVIATIONS
from genvsdisc.metrics.intervals import with_deviations
from genvsdisc.papers.claims import UNVARIED


def attacks(rows: pd.DataFrame) -> pd.DataFrame:
    """Fills in the columns that only some studies vary. `class_gap` is how far the AUROC in the
    rarest class lies above that in the commonest. Its absolute value would grow with noise."""
    rows = rows.reindex(columns=rows.columns.union(list(UNVARIED))).fillna(UNVARIED)
    gap = with_deviations(rows, "auroc_minority") - with_deviations(rows, "auroc_majority")
    return rows.assign(
        class_gap=gap[:, 0],
        **{f"class_gap{DEVIATIONS}": list(gap[:, 1:])},
    )
