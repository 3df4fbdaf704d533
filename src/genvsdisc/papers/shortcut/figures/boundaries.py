"""Figures 2 and 3: the toys' decision boundaries."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import expit

from genvsdisc.papers.shortcut.figures.sweeps import RULES, described, summary_of
from genvsdisc.papers.shortcut.looks import model_label
from genvsdisc.papers.shortcut.results import fits_of
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing

COLOURS = (style.PALETTE[1], style.PALETTE[0])  # of the two labels
SHADES = LinearSegmentedColormap.from_list("labels", ["#FBD9C2", "white", "#BFDDF0"])
SPLITS = {"test": "In distribution", "shifted": "Shifted"}


def _panel(axes: Axes, grid: pd.DataFrame, rows: pd.DataFrame) -> None:
    odds = grid.pivot(index="x_spurious", columns="x_core", values="log_odds")
    x, y, z = odds.columns, odds.index, odds.to_numpy()
    axes.contourf(x, y, expit(z), np.linspace(-1e-9, 1 + 1e-9, 11), cmap=SHADES)
    if z.min() < 0 < z.max():
        axes.contour(x, y, z, [0], colors="k", linewidths=0.9)
    wrong = (rows["log_odds"] > 0) != rows["label"]
    for label, colour in enumerate(COLOURS):
        for marker, chosen, size in ((".", ~wrong, 2), ("x", wrong, 3)):
            own = rows[chosen & (rows["label"] == label)]
            axes.plot(own["x_core"], own["x_spurious"], marker, c=colour, ms=size, mew=0.6)
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    axes.grid(False)


def figure(results: pd.DataFrame) -> Drawing:
    fits = fits_of(results)
    order = fits["stopping"].map([*RULES, "none"].index).sort_values(kind="stable").index
    drawn = Figure(figsize=(9, 4.6), layout="constrained")
    panels = drawn.subplots(2, len(fits), sharex=True, sharey=True)
    for column, (_, fit) in zip(panels.T, fits.loc[order].iterrows(), strict=True):
        own = results[(results["model"] == fit["model"]) & (results["stopping"] == fit["stopping"])]
        for axes, split in zip(column, SPLITS, strict=True):
            _panel(axes, own[own["kind"] == "grid"], own[own["split"] == split])
        name = model_label(fit["model"]) + " (collapsed)" * fit["collapsed"]
        rule = RULES.get(fit["stopping"], "for the training distribution").lower()
        column[0].set_title(f"{name}\n{rule}\naccuracy {fit['accuracy']:.2f}")
        column[1].set_title(
            "accuracy {shifted_accuracy:.2f}, worst group {worst_group_accuracy:.2f}".format(**fit),
            fontsize=7,
        )
        column[1].set_xlabel("Core feature")
    for axes, name in zip(panels[:, 0], SPLITS.values(), strict=True):
        axes.set_ylabel(f"{name}\nSpurious feature")
    keys = [("o", COLOURS[0], "y = -1"), ("o", COLOURS[1], "y = +1"), ("x", "0.3", "Misclassified")]
    handles = [Line2D([], [], ls="", marker=m, c=c, ms=4, label=text) for m, c, text in keys]
    style.legend(drawn, [*handles, Line2D([], [], c="k", lw=0.9, label="Decision boundary")])
    first = fits.iloc[0]
    note = (
        f"Seed {first['seed']}; {described(first)}. Shades and boundaries are p(y | x) with the "
        "noise features at 0. The points are some of the test rows, judged with their own noise. "
        "The paper stops on validation accuracy."
    )
    return Drawing(drawn, results, [note], summary_of(fits, "The shortcut toy, on one seed."))
