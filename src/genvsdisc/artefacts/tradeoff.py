"""Figures 31 and 32: leakage against utility."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genvsdisc.artefacts import style
from genvsdisc.artefacts.controls import control_notes, flagged
from genvsdisc.artefacts.curves import legend_handles
from genvsdisc.artefacts.drawing import Drawing
from genvsdisc.artefacts.leakage import GBM_PANELS


def figure(results: pd.DataFrame, level: str) -> Drawing:
    """A marker's size gives the level, since labels on the points would overlap."""
    panels = GBM_PANELS[:2]
    results = results[results["attack"].isin([panel.attack for panel in panels])]
    levels = results[level].unique()
    sizes = dict(zip(levels, np.linspace(3.5, 9.5, len(levels)), strict=True))
    drawn = Figure(figsize=(7.5, 3.4), layout="constrained")
    for axes, panel in zip(drawn.subplots(1, 2, sharex=True, sharey=True), panels, strict=True):
        rows = results[results["attack"] == panel.attack]
        for paradigm, own in rows.assign(weak=flagged(rows)).groupby("paradigm", sort=False):
            look = style.LOOKS[str(paradigm)]
            means = own.groupby(level, sort=False)[["f1", "auroc", "weak"]].mean()
            axes.plot(means["f1"], means["auroc"], c=look.colour, ls=look.line, lw=0.9)
            for value, (f1, auroc, weak) in means.iterrows():
                fill = "none" if weak > 0.5 else look.colour
                axes.plot(
                    f1, auroc, look.marker, ms=sizes[value], mec=look.colour, mfc=fill, alpha=0.85
                )
        axes.axhline(0.5, **style.REFERENCE)
        axes.set(title=panel.title, xlabel="Weighted F1")
        axes.locator_params("x", nbins=5, prune="both")
    drawn.axes[0].set_ylabel("AUROC")
    style.legend(drawn, legend_handles(results))
    name, title = (style.size, "Model size") if level == "size" else (style.rows, "Training rows")
    key = [
        Line2D([], [], c="0.4", ls="", marker="o", ms=s, label=name(v)) for v, s in sizes.items()
    ]
    drawn.legend(handles=key, loc="outside right center", title=title)
    datasets = ", ".join(map(style.title, results["dataset"].unique()))
    other = "training sizes" if level == "size" else "model sizes"
    note = (
        f"Each point is a mean over {other}, {style.seeds(results)} and {datasets}. Lower right is "
        "better. Hollow marker: most models there have not beaten the majority class."
    )
    return Drawing(drawn, results, [note, *control_notes(results)])
