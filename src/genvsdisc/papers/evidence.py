"""Prepares the tables that any paper's claims may be tested on."""

import numpy as np
import pandas as pd

from genvsdisc.metrics.blocks import DEVIATIONS
from genvsdisc.metrics.intervals import with_deviations
from genvsdisc.papers.claims import UNVARIED


def attacks(rows: pd.DataFrame) -> pd.DataFrame:
    """Fills in the columns that only some studies vary. `class_gap` is how far the AUROC in the
    rarest class lies from that in the commonest."""
    rows = rows.reindex(columns=rows.columns.union(list(UNVARIED))).fillna(UNVARIED)
    gap = with_deviations(rows, "auroc_minority") - with_deviations(rows, "auroc_majority")
    gap *= np.sign(gap[:, :1])
    return rows.assign(
        pretrained=rows["size"] == "pretrained",
        class_gap=gap[:, 0],
        **{f"class_gap{DEVIATIONS}": list(gap[:, 1:])},
    )
