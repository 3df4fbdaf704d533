"""Draws one line for each paradigm, with its legend and the notes that say how to read it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from genvsdisc.metrics.controls import is_weak
from genvsdisc.models.registry import Look
from genvsdisc.plotting import style

MARKER: dict[str, Any] = {"markersize": 4, "markeredgewidth": 0.9}
TICK_LABELS = {"n_train": style.rows, "size": style.size, "correlation": style.correlation_label}
HOLLOW_NOTE = "Hollow marker: half or more of its models do no better than guessing."
MAX_HORIZONTAL_LABELS = 4  # with more ticks than this, their labels are turned upright


def side_by_side(index: int, count: int) -> float:
    """The offset along x that keeps `count` markers at one tick from overlapping."""
    return 0.6 * ((index + 0.5) / count - 0.5)


def curves(
    axes: Axes,
    results: pd.DataFrame,
    value: str,
    along: str,
    line: str | None = None,
    looks: Mapping[str, Look] = style.LOOKS,
) -> None:
    """Plots the mean of the column `value` against the column `along`, with a band over seeds.

    `results` has one row for each paradigm, level of `along`, and seed. The levels are evenly
    spaced, in the order in which they first appear. `line` overrides the paradigms' line styles.
    """
    levels, paradigms = list(results[along].unique()), list(results["paradigm"].unique())
    results = results.assign(weak=is_weak(results), value=results[value].astype(float))
    dashed = line == "--"
    for index, paradigm in enumerate(paradigms):
        look = looks[paradigm]
        groups = results[results["paradigm"] == paradigm].groupby(along, sort=False)
        mean, spread = groups["value"].mean(), groups["value"].std()
        low, high = (mean - spread).clip(lower=0), (mean + spread).clip(upper=1)
        if len(levels) > 1:
            x = [float(levels.index(level)) for level in mean.index]
            axes.fill_between(x, low, high, color=look.colour, alpha=0.15, lw=0)
            axes.plot(x, mean, color=look.colour, linestyle=line or look.line)
        else:  # a band needs two levels, so the paradigms stand side by side with error bars
            x = [side_by_side(index, len(paradigms)) + (0.06 if dashed else 0)]
            axes.vlines(x, low, high, color=look.colour, linewidth=1)
        marker = "X" if dashed else look.marker
        for position, y, hollow in zip(x, mean, groups["weak"].any(), strict=True):
            fill = "white" if hollow else look.colour
            axes.plot(position, y, marker, mfc=fill, mec=look.colour, zorder=3, **MARKER)
    labels = [TICK_LABELS.get(along, style.digits)(level) for level in levels]
    crowded = len(levels) > MAX_HORIZONTAL_LABELS
    if "full" in levels and not crowded:
        labels[-1] += f"\n{results['n_members'].max():,}"
    axes.set_xticks(range(len(levels)), labels, rotation=90 if crowded else 0)
    axes.set_xlim(-0.35, len(levels) - 0.65)


def tradeoff_curves(axes: Axes, results: pd.DataFrame, x: str, along: str) -> list[Line2D]:
    """Plots each paradigm's mean AUROC against the column `x`, at each level of `along`.

    A marker's size shows its level, since labels on the points would overlap. Returns the legend
    handles that explain those sizes.
    """
    levels = results[along].unique()
    sizes = dict(zip(levels, np.linspace(3.5, 9.5, len(levels)), strict=True))
    for paradigm, rows in results.assign(weak=is_weak(results)).groupby("paradigm", sort=False):
        look = style.LOOKS[str(paradigm)]
        means = rows.groupby(along, sort=False)[[x, "auroc", "weak"]].mean()
        axes.plot(means[x], means["auroc"], c=look.colour, ls=look.line, lw=0.9)
        for level, (*point, weak) in means.iterrows():
            fill = "none" if weak >= 0.5 else look.colour
            axes.plot(*point, look.marker, ms=sizes[level], mec=look.colour, mfc=fill, alpha=0.85)
    axes.axhline(0.5, **style.REFERENCE)
    return [
        Line2D([], [], c="0.4", ls="", marker="o", ms=size, label=TICK_LABELS[along](level))
        for level, size in sizes.items()
    ]


def legend_handles(results: pd.DataFrame, looks: Mapping[str, Look] = style.LOOKS) -> list[Line2D]:
    shown = [looks[paradigm] for paradigm in results["paradigm"].unique()]
    return [
        Line2D([], [], c=look.colour, ls=look.line, marker=look.marker, label=look.label, **MARKER)
        for look in shown
    ]


def reading_notes(results: pd.DataFrame) -> list[str]:
    """The notes that explain the bands and hollow markers of `curves`."""
    if results["seed"].nunique() > 1:
        notes = [f"Mean ± 1 standard deviation over {style.seeds(results)}."]
    else:
        notes = ["One seed."]
    if is_weak(results).any():
        notes.append(
            "Hollow marker: one of its models has not learned: it does no better than guessing."
        )
    return notes
