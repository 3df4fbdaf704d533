"""The result of a drawer, which is a function that makes one figure or table from results."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.plotting.table import Table


@dataclass(frozen=True)
class Drawing:
    content: Figure | Table
    data: pd.DataFrame  # the numbers shown, one row per seed
    notes: Sequence[str]  # how to read it, and its controls
    summary: Table | None = None  # a figure's main numbers, for the terminal
    warnings: Sequence[str] = ()  # faults found in the results, printed beside the caveats
