"""Figures 5 and 6: accuracy on reviews whose writing style predicts the label in training."""

from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.papers.shortcut.results import one_row_per_model
from genvsdisc.papers.shortcut.styled import ACCURACIES, METHOD_NOTE, groups_and_warnings
from genvsdisc.plotting import style
from genvsdisc.plotting.curves import curves, legend_handles, reading_notes
from genvsdisc.plotting.drawing import Drawing


def _figure(results: pd.DataFrame, along: str, xlabel: str) -> Drawing:
    groups, warnings = groups_and_warnings(results)
    models = one_row_per_model(groups)
    describe: Callable[[object], str]
    if along == "n_train":
        fixed, describe = "correlation", style.correlation_label
    else:
        fixed, describe = "n_train", style.training_rows
    facets = list(models.groupby(["dataset", "size", fixed], sort=False))
    if len(facets) == 1:
        fig = Figure(figsize=(7.5, 2.9), layout="constrained")
        grid = fig.subplots(1, len(ACCURACIES))[:, None]
    else:
        fig = Figure(figsize=(max(5.6, 0.8 + 1.9 * len(facets)), 5.8), layout="constrained")
        grid = fig.subplots(len(ACCURACIES), len(facets), sharex="col", sharey="row")
    titles = [
        f"{style.title(dataset)}, {describe(level)}\n{style.models(size).lower()}"
        for (dataset, size, level), _ in facets
    ]
    for column, title, (_, rows) in zip(grid.T, titles, facets, strict=True):
        for axes, value in zip(column, ACCURACIES, strict=True):
            curves(axes, rows, value, along)
            axes.set_ylim(min(0.45, models[value].min() - 0.05), 1.02)
            if value == "worst_group_accuracy":
                baseline = 1 / groups["label"].nunique()
            else:
                baseline = rows["majority_accuracy"].iloc[0]
            axes.axhline(baseline, **style.REFERENCE)
            axes.set_xlabel(xlabel if axes.get_subplotspec().is_last_row() else "")
        column[0].set_title(title if len(facets) > 1 else "")
    for axes, label in zip(grid[:, 0], ACCURACIES.values(), strict=True):
        axes.set_ylabel(label)
    heading = titles[0].replace("\n", ", ") if len(facets) == 1 else None
    style.legend(fig, legend_handles(models), heading)
    notes = [
        METHOD_NOTE,
        "Grey line: always answering the majority class, or chance for the worst group.",
        *reading_notes(models),
    ]
    if collapsed := models["collapsed"].sum():
        notes.append(
            f"{collapsed} of the models predict one class only, which is no evidence of a shortcut."
        )
    return Drawing(fig, groups, notes, warnings=warnings)


def figure5(results: pd.DataFrame) -> Drawing:
    return _figure(results, "correlation", "Style-label correlation")


def figure6(results: pd.DataFrame) -> Drawing:
    return _figure(results, "n_train", "Training rows")
