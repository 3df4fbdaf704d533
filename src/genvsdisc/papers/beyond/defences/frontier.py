"""The frontiers: accuracy against leakage, and against the worst group. A study has a page."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from genvsdisc.metrics.controls import MODEL_COLUMNS, control_notes, is_weak
from genvsdisc.metrics.groups import wilson
from genvsdisc.models.registry import PARADIGM_OF
from genvsdisc.papers.beyond.defences import debiasing, privacy, strongest
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing

MARKERS = "osD^vP<>X*dp"
READING = (
    "A marker is the mean over {}, and a dot is one seed. Bars are the mean of the seeds' 95% "
    "intervals, for the rows that were drawn. Hollow marker: one of its models does no better than "
    "guessing."
)
Measure = tuple[str, str, str]  # the columns of a value, and of the two ends of its interval
AUROC: Measure = ("auroc", "auroc_low", "auroc_high")
TPR: Measure = (strongest.TPR, "tpr_low", "tpr_high")
WORST: Measure = (debiasing.WORST, "worst_group_low", "worst_group_high")


def _page(models: pd.DataFrame, rows: int, columns: int, markers: Mapping[str, str]) -> Figure:
    """An empty figure with its legend. `markers` has each recipe's, the same on every page."""
    fig = Figure(figsize=(max(7, 2.8 * columns), 1.4 + 2.3 * rows), layout="constrained")
    fig.subplots(rows, columns, sharex="col", sharey="row", squeeze=False)
    looks = [style.LOOKS[name] for name in models["paradigm"].unique()]
    recipes = models["recipe"].unique()
    handles = [
        *(Patch(color=look.colour, label=look.label) for look in looks),
        *(Line2D([], [], c="0.3", ls="", marker=markers[name], label=name) for name in recipes),
    ]
    style.legend(fig, handles, style.size_and_rows(models), columns=min(len(handles), 5))
    return fig


def _points(
    axes: Axes, models: pd.DataFrame, measure: Measure, tested: str, markers: Mapping[str, str]
) -> None:
    """Accuracy is along x. The column `tested` has the number of rows on which it was measured."""
    for (paradigm, recipe), runs in models.groupby(["paradigm", "recipe"], sort=False):
        colour, (y, low, high) = style.LOOKS[str(paradigm)].colour, runs[[*measure]].mean()
        x = runs["accuracy"].mean()
        ends = [wilson(round(a * n), n) for a, n in runs[["accuracy", tested]].to_numpy()]
        axes.hlines(y, *np.mean(ends, axis=0), color=colour, lw=0.7, alpha=0.6)
        axes.vlines(x, low, high, color=colour, lw=0.7, alpha=0.6)
        axes.plot(runs["accuracy"], runs[measure[0]], ".", c=colour, ms=2.5)
        fill = "white" if is_weak(runs).any() else colour
        axes.plot(x, y, marker=markers[str(recipe)], mec=colour, mfc=fill, ms=5.5, zorder=3)


def _privacy(rows: pd.DataFrame, markers: Mapping[str, str]) -> Drawing:
    models = strongest.by_model(rows)
    datasets = models.groupby("dataset", sort=False)
    fig = _page(models, 2, len(datasets), markers)
    upper, lower = fig.axes[: len(datasets)], fig.axes[len(datasets) :]
    for (dataset, part), top, bottom in zip(datasets, upper, lower, strict=True):
        for axes, measure, chance in ((top, AUROC, 0.5), (bottom, TPR, 0.01)):
            _points(axes, part, measure, "n_nonmembers", markers)
            stopped = part[part["recipe"].isin(privacy.EARLY_STOPPING)]
            for paradigm, runs in stopped.groupby("paradigm"):
                line = runs.groupby("recipe")[["accuracy", measure[0]]].mean().to_numpy().T
                axes.plot(*line, c=style.LOOKS[str(paradigm)].colour, ls="--", lw=1)
            axes.axhline(chance, **style.REFERENCE)
            axes.axvline(part["majority_accuracy"].mean(), ls=":", **style.REFERENCE)
        top.set_title(style.title(dataset))
        bottom.set_xlabel("Accuracy")
    upper[0].set_ylabel("AUROC of the strongest attack")
    lower[0].set_ylabel("TPR at 1% FPR")
    notes = [
        "Lower right is better. A dashed line joins the two points of early stopping. Grey lines "
        "are chance, and the majority class.",
        READING.format(style.seeds(models)),
        strongest.note(rows),
        *control_notes(rows),
    ]
    return Drawing(fig, models, notes, warnings=privacy.epsilon_warnings(models))


def _worst_groups(models: pd.DataFrame, markers: Mapping[str, str]) -> Drawing:
    panels = models.groupby(["dataset", "groups"], sort=False)
    fig = _page(models, 1, len(panels), markers)
    for (_, part), axes in zip(panels, fig.axes, strict=True):
        _points(axes, part, WORST, "n_test", markers)
        axes.set(title=debiasing.heading(part), xlabel="Accuracy")
    fig.axes[0].set_ylabel("Worst-group accuracy")
    notes = [
        "Upper right is better. Accuracy is on rows that are distributed as in training.",
        READING.format(style.seeds(models)),
    ]
    return Drawing(fig, models, notes)


def _seeds_and_means(axes: Axes, part: pd.DataFrame, y: str, markers: Mapping[str, str]) -> None:
    columns = [WORST[0], y]
    for (paradigm, recipe), runs in part.groupby(["paradigm", "recipe"], sort=False):
        colour, centre = style.LOOKS[str(paradigm)].colour, runs[columns].mean().to_numpy()
        for seed in runs[columns].to_numpy():
            axes.plot(*zip(centre, seed, strict=True), ".-", c=colour, ms=2.5, lw=0.4)
        fill = "white" if is_weak(runs).any() else colour
        axes.plot(*centre, marker=markers[str(recipe)], mec=colour, mfc=fill, ms=6, zorder=3)
    axes.axhline(0.5, **style.REFERENCE)


def _remedies(models: pd.DataFrame, markers: Mapping[str, str]) -> Drawing:
    panels = models.groupby(["dataset", "groups"], sort=False)
    fig = _page(models, 2, len(panels), markers)
    upper, lower = fig.axes[: len(panels)], fig.axes[len(panels) :]
    for (_, part), top, bottom in zip(panels, upper, lower, strict=True):
        _seeds_and_means(top, part, "auroc_rare", markers)
        _seeds_and_means(bottom, part, "auroc_rare_probabilities", markers)
        top.set_title(debiasing.heading(part))
        bottom.set_xlabel("Worst-group accuracy")
    for axes in fig.axes:
        axes.set_ylim(min(0.45, axes.get_ylim()[0]), 1.03)
    upper[0].set_ylabel("Rare rows' AUROC, by logits")
    lower[0].set_ylabel("Rare rows' AUROC, by probabilities")
    reading = (
        f"Lower right is better. A marker is the mean over {style.seeds(models)}, and a dot is one "
        "seed. Hollow marker: one of its models does no better than guessing. Grey line: chance."
    )
    return Drawing(fig, models, [reading, debiasing.RARE, debiasing.GROUP_LABELS])


def remedies(results: pd.DataFrame) -> Drawing:
    """What each remedy buys for the worst group, and what it makes the rare groups' rows leak."""
    models = debiasing.text_models(results)
    markers = dict(zip(models["recipe"].unique(), cycle(MARKERS)))
    first, *others = (_remedies(x, markers) for _, x in models.groupby(["size", "n_train"]))
    notes = [*first.notes, strongest.note(strongest.attack_rows(results))]
    even = models.loc[models["auroc_rare"].isna(), "dataset"].unique()
    warnings = [f"{style.title(name)} has no rare group to attack." for name in even]
    return replace(first, data=models, notes=notes, warnings=warnings, more_figures=others)


def figure(results: pd.DataFrame) -> Drawing:
    grouped = pd.Series(False, results.index)
    if "groups" in results:  # the attacks on these models belong to the study of shortcuts
        keys = [*MODEL_COLUMNS, "recipe", *results.filter(["correlation"])]
        trained = results.assign(paradigm=results["paradigm"].replace(PARADIGM_OF))
        grouped = trained.groupby(keys, dropna=False)["groups"].transform("count") > 0
    others = results[~grouped & results["attack"].notna()]
    markers = dict(zip(results["recipe"].unique(), cycle(MARKERS)))
    pages = [
        _privacy(strongest.attack_rows(part), markers)
        for _, part in others.groupby(["size", "n_train"], sort=False)
    ]
    if grouped.any():
        studied = debiasing.text_models(results[grouped]).groupby(["size", "n_train"], sort=False)
        pages += [_worst_groups(part, markers) for _, part in studied]
    data = pd.concat([page.data for page in pages], ignore_index=True)
    return replace(pages[0], data=data, more_figures=pages[1:])
