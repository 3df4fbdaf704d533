"""Figures 1 and 4: the accuracy of the toy models as each setting of the sweep is varied."""

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.papers.shortcut.looks import LOOKS, model_label
from genvsdisc.papers.shortcut.results import toy_fits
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
STOPPING_RULES = {"val_accuracy": "Stopped on accuracy", "val_loss": "Stopped on loss"}
ACCURACIES = {
    "accuracy": "Accuracy,\nin distribution",
    "shifted_accuracy": "Accuracy,\nshifted",
    "worst_group_accuracy": "Worst-group\naccuracy",
}
CONTROLS_NOTE = (
    "The paper has only the first two models. Within a class the spurious feature has two modes, "
    "so any model with one Gaussian for it, as naive Bayes has too, fits it badly."
)


def describe_point(point: pd.Series | dict[str, float]) -> str:
    return (
        "{n_train:,} rows, {noise} noise dimensions, μ = {core:g}, a variance ratio of {ratio:g}, "
        "width {width} and depth {depth}".format(**point)
    )


def summary_table(fits: pd.DataFrame, caption: str) -> Table:
    means = fits.groupby(["model", "stopping"], sort=False)[list(ACCURACIES)].mean()
    rows = [
        [model_label(model), STOPPING_RULES.get(rule, ""), *(f"{value:.3f}" for value in values)]
        for (model, rule), values in means.iterrows()
    ]
    return Table(caption, ["", "", "Accuracy", "Shifted", "Worst group"], [Block("", rows)])


def _wins_note(fits: pd.DataFrame) -> str:
    """Says in how many settings the discriminative model has the better worst group."""
    discriminative, generative = fits["model"].unique()[:2]
    means = fits.pivot_table("worst_group_accuracy", ["stopping", *AXES], "model")
    ahead = (means[discriminative] > means[generative]).groupby("stopping")
    wins = ahead.sum()
    return (
        f"Of all {ahead.size().max():,} settings in the CSV, {model_label(discriminative)} has the "
        f"higher worst-group accuracy in {wins['val_accuracy']:,} when stopped on accuracy, and in "
        f"{wins['val_loss']:,} when stopped on loss."
    )


def figure(results: pd.DataFrame, base: dict[str, float]) -> Drawing:
    fits = toy_fits(results)
    shown = fits.rename(columns={"model": "paradigm"})
    at_base = shown[list(AXES)] == pd.Series(base)[list(AXES)]
    swept = [axis for axis in AXES if shown[axis].nunique() > 1] or ["n_train"]
    fig = Figure(figsize=(max(6, 0.9 + 1.45 * len(swept)), 8.4), layout="constrained")
    halves = fig.subfigures(2, squeeze=False).flat
    for part, (rule, title) in zip(halves, STOPPING_RULES.items(), strict=True):
        suffix = " (the paper's rule)" if rule == "val_accuracy" else ""
        part.suptitle(title + suffix, fontsize=9)
        grid = part.subplots(len(ACCURACIES), len(swept), squeeze=False)
        for column, axis in zip(grid.T, swept, strict=True):
            others_at_base = at_base.drop(columns=axis).all(axis=1)
            under_rule = shown["stopping"].isin([rule, "none"])  # a reference has no rule
            rows = shown[others_at_base & under_rule].sort_values(axis, kind="stable")
            for axes, value in zip(column, ACCURACIES, strict=True):
                curves(axes, rows, value, axis, looks=LOOKS)
                axes.set_ylim(-0.05 if "worst" in value else 0.44, 1.03)
                axes.set_yticks([0, 0.5, 1] if "worst" in value else [0.5, 0.75, 1])
            column[-1].set_xlabel(AXES[axis])
        for axes, name in zip(grid[:, 0], ACCURACIES.values(), strict=True):
            axes.set_ylabel(name)
        for axes in grid.flat:
            axes.label_outer()
    style.legend(fig, legend_handles(shown, LOOKS), columns=3)
    notes = [
        f"Each column varies one setting, starting from {describe_point(base)}. The ratio is the "
        "core feature's variance over the spurious one's. In the shifted test set, on which the "
        "groups are measured, the spurious feature is independent of the label. Training is "
        "stopped on validation rows.",
        CONTROLS_NOTE,
        *reading_notes(shown),
        _wins_note(fits),
    ]
    return Drawing(
        fig, fits, notes, summary_table(fits, "The toy models: means over the whole sweep.")
    )
