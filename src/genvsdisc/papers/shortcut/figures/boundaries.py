"""Figures 2 and 3: the decision boundaries of the toy models."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import expit

from genvsdisc.papers.shortcut.figures.sweeps import (
    CONTROLS_NOTE,
    STOPPING_RULES,
    describe_point,
    summary_table,
)
from genvsdisc.papers.shortcut.looks import model_label
from genvsdisc.papers.shortcut.results import toy_fits
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing

COLOURS = (style.PALETTE[1], style.PALETTE[0])  # for y = -1 and y = +1
SHADES = LinearSegmentedColormap.from_list("labels", ["#FBD9C2", "white", "#BFDDF0"])
SPLITS = {
    "test": "as trained: accuracy {accuracy:.2f}",
    "shifted": "shifted: worst group {worst_group_accuracy:.2f}",
}


def _draw_boundary(axes: Axes, grid: pd.DataFrame, rows: pd.DataFrame) -> None:
    odds = grid.pivot(index="x_spurious", columns="x_core", values="log_odds")
    x, y, z = odds.columns, odds.index, odds.to_numpy()
    axes.contourf(x, y, expit(z), np.linspace(-1e-9, 1 + 1e-9, 11), cmap=SHADES)
    if z.min() < 0 < z.max():
        axes.contour(x, y, z, [0], colors="k", linewidths=0.9)
    wrong = (rows["log_odds"] > 0) != rows["label"]
    for label, colour in enumerate(COLOURS):
        for marker, chosen, size in ((".", ~wrong, 2), ("x", wrong, 3)):
            points = rows[chosen & (rows["label"] == label)]
            axes.plot(points["x_core"], points["x_spurious"], marker, c=colour, ms=size, mew=0.6)
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    axes.grid(False)


def figure(results: pd.DataFrame) -> Drawing:
    fits = toy_fits(results)
    rules = STOPPING_RULES | {"none": "References"}
    fig = Figure(figsize=(9.6, 7), layout="constrained")
    bands = fig.subfigures(len(rules), squeeze=False).flat
    for band, (rule, heading) in zip(bands, rules.items(), strict=True):
        band.suptitle(heading, fontsize=9, fontweight="bold")
        own = fits[fits["stopping"] == rule]
        panels = band.subplots(1, len(SPLITS) * len(own), sharey=True)
        for pair, (_, fit) in zip(panels.reshape(len(own), -1), own.iterrows(), strict=True):
            rows = results[(results["model"] == fit["model"]) & (results["stopping"] == rule)]
            name = model_label(fit["model"]) + (" (one class)" if fit["collapsed"] else "")
            for axes, (split, title) in zip(pair, SPLITS.items(), strict=True):
                _draw_boundary(axes, rows[rows["kind"] == "grid"], rows[rows["split"] == split])
                axes.set_title(f"{name}\n{title.format(**fit)}", fontsize=7)
                axes.set_xlabel("Core feature")
        panels[0].set_ylabel("Spurious feature")
    handles = [
        Line2D([], [], ls="", marker="o", c=COLOURS[0], ms=4, label="y = -1"),
        Line2D([], [], ls="", marker="o", c=COLOURS[1], ms=4, label="y = +1"),
        Line2D([], [], ls="", marker="x", c="0.3", ms=4, label="Misclassified"),
        Line2D([], [], c="k", lw=0.9, label="Decision boundary"),
    ]
    style.legend(fig, handles)
    first = fits.iloc[0]
    note = (
        f"Seed {first['seed']}; {describe_point(first)}. Shades and boundaries show p(y | x) with "
        "the noise features at 0. The points are some of the test rows, classified with their own "
        "noise features. In the shifted rows, the spurious feature is independent of the label. "
        "The paper stops training on validation accuracy."
    )
    return Drawing(
        fig, results, [note, CONTROLS_NOTE], summary_table(fits, "The toy models, on one seed.")
    )
