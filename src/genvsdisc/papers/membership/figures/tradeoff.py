"""Figures 31 and 32: leakage against utility."""

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.metrics.controls import control_notes
from genvsdisc.papers.membership.figures.leakage import GBM_PANELS
from genvsdisc.plotting import style
from genvsdisc.plotting.curves import HOLLOW_NOTE, legend_handles, tradeoff_curves
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.facets import AXIS_NAMES


def figure(results: pd.DataFrame, level: str) -> Drawing:
    """Each line runs over the values of the column `level`, which is "size" or "n_train"."""
    panels = GBM_PANELS[:2]
    results = results[results["attack"].isin([panel.attack for panel in panels])]
    fig = Figure(figsize=(7.5, 3.4), layout="constrained")
    for axes, panel in zip(fig.subplots(1, 2, sharex=True, sharey=True), panels, strict=True):
        size_handles = tradeoff_curves(
            axes, results[results["attack"] == panel.attack], "f1", level
        )
        axes.set(title=panel.title, xlabel="Weighted F1")
        axes.locator_params("x", nbins=5, prune="both")
    fig.axes[0].set_ylabel("AUROC")
    style.legend(fig, legend_handles(results))
    title = AXIS_NAMES[level]
    fig.legend(handles=size_handles, loc="outside right center", title=title)
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    other = "training sizes" if level == "size" else "model sizes"
    note = (
        f"Each point is a mean over {other}, {style.seeds(results)} and {datasets}. Lower right is "
        f"better. {HOLLOW_NOTE}"
    )
    return Drawing(fig, results, [note, *control_notes(results)])
