"""The toy models at one point of their sweep, over all seeds."""

import pandas as pd

from genvsdisc.papers.shortcut.figures.sweeps import CONTROLS_NOTE, describe_point, summary_table
from genvsdisc.papers.shortcut.results import toy_fits
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing


def table(results: pd.DataFrame) -> Drawing:
    fits = toy_fits(results)
    note = (
        f"Means over {style.seeds(fits)}; {describe_point(fits.iloc[0])}. In the shifted rows, the "
        "shortcut is independent of the label."
    )
    return Drawing(summary_table(fits, "Accuracy of the toy models."), fits, [note, CONTROLS_NOTE])
