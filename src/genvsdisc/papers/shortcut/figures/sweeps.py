"""Figures 1 and 4: the toys' accuracy along each axis of their sweep."""

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.papers.shortcut.looks import LOOKS, model_label
from genvsdisc.papers.shortcut.results import fits_of
from genvsdisc.plotting import style
from genvsdisc.plotting.curves import curves, legend_handles, reading_notes
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

AXES = {
    "n_train": "Training rows",
    "noise": "Noise dimensions",
    "core": "Core scale μ",
    "ratio": "Variance ratio",
    "width": "Width",
    "depth": "Depth",
}
RULES = {"val_accuracy": "Stopped on accuracy", "val_loss": "Stopped on loss"}
VALUES = {
    "accuracy": "Accuracy,\nin distribution",
    "shifted_accuracy": "Accuracy,\nshifted",
    "worst_group_accuracy": "Worst-group\naccuracy",
}


def described(point: pd.Series | dict[str, float]) -> str:
    return (
        "{n_train:,} rows, {noise} noise dimensions, μ = {core:g}, a variance ratio of {ratio:g}, "
        "width {width} and depth {depth}".format(**point)
    )


def summary_of(fits: pd.DataFrame, caption: str) -> Table:
    means = fits.groupby(["model", "stopping"], sort=False)[list(VALUES)].mean()
    rows = [
        [model_label(model), RULES.get(rule, ""), *(f"{value:.3f}" for value in values)]
        for (model, rule), values in means.iterrows()
    ]
    return Table(caption, ["", "", "Accuracy", "Shifted", "Worst group"], [Block("", rows)])


def _tally(fits: pd.DataFrame) -> str:
    first, second = fits["model"].unique()[:2]
    means = fits.pivot_table("worst_group_accuracy", ["stopping", *AXES], "model")
    ahead = (means[first] > means[second]).groupby("stopping")
    counts = " and ".join(f"{ahead.sum()[rule]:,}" for rule in RULES)
    return (
        f"Of all {ahead.size().max():,} settings in the CSV, {model_label(first)} has the higher "
        f"worst-group accuracy in {counts}, under the two rules."
    )


def figure(results: pd.DataFrame, base: dict[str, float]) -> Drawing:
    fits = fits_of(results)
    shown = fits.rename(columns={"model": "paradigm"})
    same = shown[list(AXES)] == pd.Series(base)[list(AXES)]
    swept = [axis for axis in AXES if shown[axis].nunique() > 1] or ["n_train"]
    drawn = Figure(figsize=(max(6, 0.9 + 1.45 * len(swept)), 8.4), layout="constrained")
    for part, (rule, title) in zip(
        drawn.subfigures(2, squeeze=False).flat, RULES.items(), strict=True
    ):
        part.suptitle(title + " (the paper's rule)" * (rule == "val_accuracy"), fontsize=9)
        grid = part.subplots(len(VALUES), len(swept), squeeze=False)
        for column, axis in zip(grid.T, swept, strict=True):
            on_line = same.drop(columns=axis).all(axis=1) & shown["stopping"].isin([rule, "none"])
            rows = shown[on_line].sort_values(axis, kind="stable")
            for axes, value in zip(column, VALUES, strict=True):
                curves(axes, rows, value, axis, looks=LOOKS)
                axes.set_ylim(-0.05 if "worst" in value else 0.44, 1.03)
                axes.set_yticks([0, 0.5, 1] if "worst" in value else [0.5, 0.75, 1])
            column[-1].set_xlabel(AXES[axis])
        for axes, name in zip(grid[:, 0], VALUES.values(), strict=True):
            axes.set_ylabel(name)
        for axes in grid.flat:
            axes.label_outer()
    style.legend(drawn, legend_handles(shown, LOOKS))
    notes = [
        f"Each column varies one setting from {described(base)}. The ratio is the core feature's "
        "variance over the spurious one's. In the shifted test set, which gives the groups, the "
        "spurious feature says nothing. Stopping is on validation rows.",
        *reading_notes(shown),
        _tally(fits),
    ]
    return Drawing(drawn, fits, notes, summary_of(fits, "The toys. Means over the whole sweep."))
