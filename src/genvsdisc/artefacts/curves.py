"""A value against the number of training rows: a line and a band over seeds for each paradigm."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from genvsdisc.artefacts.controls import flagged
from genvsdisc.artefacts.style import LOOKS

MARKER_SIZE = 4


def curves(axes: Axes, results: pd.DataFrame, value: str) -> None:
    """`results` has one row per paradigm, training size and seed."""
    sizes = list(results["n_train"].unique())
    paradigms = list(results["paradigm"].unique())
    results = results.assign(flagged=flagged(results))
    for index, paradigm in enumerate(paradigms):
        look = LOOKS[paradigm]
        by_size = results[results["paradigm"] == paradigm].groupby("n_train", sort=False)
        mean, spread = by_size[value].mean(), by_size[value].std()
        if len(sizes) > 1:
            x = [float(sizes.index(size)) for size in mean.index]
            axes.fill_between(x, mean - spread, mean + spread, color=look.colour, alpha=0.15, lw=0)
            axes.plot(x, mean, color=look.colour, linestyle=look.line)
        else:  # a band needs two sizes: stand the paradigms side by side, with bars
            x = [0.6 * ((index + 0.5) / len(paradigms) - 0.5)]
            axes.vlines(x, mean - spread, mean + spread, color=look.colour, linewidth=1)
        for at, y, hollow in zip(x, mean, by_size["flagged"].any(), strict=True):
            fill = "white" if hollow else look.colour
            axes.plot(
                at, y, look.marker, ms=MARKER_SIZE, mfc=fill, mec=look.colour, mew=0.9, zorder=3
            )
    rows = results.groupby("n_train")["n_members"].first()
    labels = [f"all\n{rows[size]:,}" if size == "full" else size for size in sizes]
    if len(sizes) > 4:
        labels = [label.partition("\n")[0] for label in labels]
    axes.set_xticks(range(len(sizes)), labels, rotation=90 if len(sizes) > 4 else 0)
    axes.set_xlim(-0.35, len(sizes) - 0.65)


def legend_handles(results: pd.DataFrame) -> list[Line2D]:
    looks = [LOOKS[paradigm] for paradigm in results["paradigm"].unique()]
    return [
        Line2D([], [], c=look.colour, ls=look.line, marker=look.marker, ms=4, label=look.label)
        for look in looks
    ]


def reading_notes(results: pd.DataFrame) -> list[str]:
    seeds = results["seed"].nunique()
    notes = [f"Mean ± 1 standard deviation over {seeds} seeds." if seeds > 1 else "One seed."]
    if flagged(results).any():
        notes.append("Hollow marker: a model there has not beaten the majority class.")
    return notes
