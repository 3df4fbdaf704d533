"""A value along an axis of the grid: a line and a band over seeds for each paradigm."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from genvsdisc.metrics.controls import flagged
from genvsdisc.models.registry import Look
from genvsdisc.plotting import style

MARKER: dict[str, Any] = {"markersize": 4, "markeredgewidth": 0.9}
TICKS = {"n_train": style.rows, "size": style.size, "correlation": style.split}
HOLLOW = "Hollow marker: half or more of the models there have not beaten the majority class."
CROWDED = 4  # ticks, above which their labels stand upright


def curves(
    axes: Axes,
    results: pd.DataFrame,
    value: str,
    along: str,
    line: str | None = None,
    looks: Mapping[str, Look] = style.LOOKS,
) -> None:
    """`results` has one row per paradigm, place along the axis, and seed."""
    places, paradigms = list(results[along].unique()), list(results["paradigm"].unique())
    results = results.assign(flagged=flagged(results), value=results[value].astype(float))
    for index, paradigm in enumerate(paradigms):
        look = looks[paradigm]
        groups = results[results["paradigm"] == paradigm].groupby(along, sort=False)
        mean, spread = groups["value"].mean(), groups["value"].std()
        if len(places) > 1:
            x = [float(places.index(place)) for place in mean.index]
            axes.fill_between(x, mean - spread, mean + spread, color=look.colour, alpha=0.15, lw=0)
            axes.plot(x, mean, color=look.colour, linestyle=line or look.line)
        else:  # a band needs two places: stand the paradigms side by side, with bars
            x = [0.6 * ((index + 0.5) / len(paradigms) - 0.5) + 0.06 * (line == "--")]
            axes.vlines(x, mean - spread, mean + spread, color=look.colour, linewidth=1)
        for at, y, hollow in zip(x, mean, groups["flagged"].any(), strict=True):
            marker = "X" if line == "--" else look.marker
            fill = "white" if hollow else look.colour
            axes.plot(at, y, marker, mfc=fill, mec=look.colour, zorder=3, **MARKER)
    labels = [TICKS.get(along, style.digits)(place) for place in places]
    if "full" in places and len(places) <= CROWDED:
        labels[-1] += f"\n{results['n_members'].max():,}"
    axes.set_xticks(range(len(places)), labels, rotation=90 if len(places) > CROWDED else 0)
    axes.set_xlim(-0.35, len(places) - 0.65)


def paths(axes: Axes, results: pd.DataFrame, x: str, along: str) -> list[Line2D]:
    """Each paradigm's mean AUROC against `x`. A marker's size gives its place `along` the axis,
    since labels on the points would overlap; the key to those sizes is returned."""
    places = results[along].unique()
    sizes = dict(zip(places, np.linspace(3.5, 9.5, len(places)), strict=True))
    for paradigm, own in results.assign(weak=flagged(results)).groupby("paradigm", sort=False):
        look = style.LOOKS[str(paradigm)]
        means = own.groupby(along, sort=False)[[x, "auroc", "weak"]].mean()
        axes.plot(means[x], means["auroc"], c=look.colour, ls=look.line, lw=0.9)
        for place, (*point, weak) in means.iterrows():
            fill = "none" if weak >= 0.5 else look.colour
            axes.plot(*point, look.marker, ms=sizes[place], mec=look.colour, mfc=fill, alpha=0.85)
    axes.axhline(0.5, **style.REFERENCE)
    return [
        Line2D([], [], c="0.4", ls="", marker="o", ms=s, label=TICKS[along](p))
        for p, s in sizes.items()
    ]


def legend_handles(results: pd.DataFrame, looks: Mapping[str, Look] = style.LOOKS) -> list[Line2D]:
    shown = [looks[paradigm] for paradigm in results["paradigm"].unique()]
    return [
        Line2D([], [], c=look.colour, ls=look.line, marker=look.marker, label=look.label, **MARKER)
        for look in shown
    ]


def reading_notes(results: pd.DataFrame) -> list[str]:
    several = results["seed"].nunique() > 1
    notes = [
        f"Mean ± 1 standard deviation over {style.seeds(results)}." if several else "One seed."
    ]
    if flagged(results).any():
        notes.append("Hollow marker: a model there has not beaten the majority class.")
    return notes
