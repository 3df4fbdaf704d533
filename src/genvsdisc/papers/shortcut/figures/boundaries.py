"""Figures 2 and 3: the decision boundaries of the toy models."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import expit

from genvsdisc.papers.shortcut.figures.sweeps import STOPPING_RULES, describe_point, summary_table
from genvsdisc.papers.shortcut.looks import model_label
from genvsdisc.papers.shortcut.results import toy_fits
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing

COLOURS = (style.PALETTE[1], style.PALETTE[0])  # for y = -1 and y = +1
SHADES = LinearSegmentedColormap.from_list("labels", ["#FBD9C2", "white", "#BFDDF0"])
SPLITS = {"test": "In distribution", "shifted": "Shifted"}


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
    rules = [*STOPPING_RULES, "none"]  # the Bayes-optimal classifier has none, and comes last
    order = fits["stopping"].map(rules.index).sort_values(kind="stable").index
    fig = Figure(figsize=(9, 4.6), layout="constrained")
    panels = fig.subplots(2, len(fits), sharex=True, sharey=True)
    for column, (_, fit) in zip(panels.T, fits.loc[order].iterrows(), strict=True):
        rows = results[results["model"] == fit["model"]]
        rows = rows[rows["stopping"] == fit["stopping"]]
        for axes, split in zip(column, SPLITS, strict=True):
            _draw_boundary(axes, rows[rows["kind"] == "grid"], rows[rows["split"] == split])
        name = model_label(fit["model"])
        if fit["collapsed"]:
            name += " (one class only)"
        rule = STOPPING_RULES.get(fit["stopping"], "for the training distribution").lower()
        column[0].set_title(f"{name}\n{rule}\naccuracy {fit['accuracy']:.2f}")
        column[1].set_title(
            "accuracy {shifted_accuracy:.2f}, worst group {worst_group_accuracy:.2f}".format(**fit),
            fontsize=7,
        )
        column[1].set_xlabel("Core feature")
    for axes, name in zip(panels[:, 0], SPLITS.values(), strict=True):
        axes.set_ylabel(f"{name}\nSpurious feature")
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
    return Drawing(fig, results, [note], summary_table(fits, "The toy models, on one seed."))
