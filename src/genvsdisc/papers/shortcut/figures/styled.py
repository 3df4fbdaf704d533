"""Figures 5 and 6, and the whole styled grid: text in which style foretells the label."""

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.papers.shortcut.results import models_of
from genvsdisc.papers.shortcut.tables import rewrites
from genvsdisc.plotting import style
from genvsdisc.plotting.curves import curves, legend_handles, reading_notes
from genvsdisc.plotting.drawing import Drawing

VALUES = {
    "accuracy": "Accuracy, styles\nas in training",
    "shifted_accuracy": "Accuracy,\nrandom styles",
    "worst_group_accuracy": "Worst-group\naccuracy",
}
METHOD = (
    "At 90/10, nine positive sentences in ten are Gen-Z, and nine negative ones Shakespearean. For "
    "random styles every test sentence counts in both; the groups are style by label."
)


def groups_and_warnings(results: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The groups' rows, and the warnings that the rewrites' rows give."""
    is_group = results["paradigm"].notna()
    groups = results[is_group].dropna(axis=1, how="all")
    whole = dict.fromkeys(("seed", "count", "n_members", "parameters"), int)
    groups = groups.astype(whole | {"collapsed": bool, "beats_majority": bool})
    return groups, rewrites.warnings(results[~is_group])


def _figure(results: pd.DataFrame, along: str, name: str) -> Drawing:
    groups, warnings = groups_and_warnings(results)
    models = models_of(groups)
    other, text = (
        ("n_train", style.training) if along != "n_train" else ("correlation", style.split)
    )
    facets = list(models.groupby(["dataset", "size", other], sort=False))
    if len(facets) == 1:
        drawn = Figure(figsize=(7.5, 2.9), layout="constrained")
        grid = drawn.subplots(1, len(VALUES))[:, None]
    else:
        drawn = Figure(figsize=(max(5.6, 0.8 + 1.9 * len(facets)), 5.8), layout="constrained")
        grid = drawn.subplots(len(VALUES), len(facets), sharex="col", sharey="row")
    titles = [f"{style.title(d)}, {text(v)}\n{style.models(s).lower()}" for (d, s, v), _ in facets]
    for column, title, (_, rows) in zip(grid.T, titles, facets, strict=True):
        for axes, value in zip(column, VALUES, strict=True):
            curves(axes, rows, value, along)
            axes.set_ylim(min(0.45, models[value].min() - 0.05), 1.02)
            chance = 1 / groups["label"].nunique() if "worst" in value else None
            axes.axhline(chance or rows["majority_accuracy"].iloc[0], **style.REFERENCE)
            axes.set_xlabel(name if axes.get_subplotspec().is_last_row() else "")
        column[0].set_title(title if len(facets) > 1 else "")
    for axes, label in zip(grid[:, 0], VALUES.values(), strict=True):
        axes.set_ylabel(label)
    heading = titles[0].replace("\n", ", ") if len(facets) == 1 else None
    style.legend(drawn, legend_handles(models), heading)
    notes = [METHOD, "Grey line: the majority class, or for groups chance.", *reading_notes(models)]
    if collapsed := models["collapsed"].sum():
        notes.append(f"{collapsed} of the models predict one class: collapse, and no shortcut.")
    return Drawing(drawn, groups, notes, warnings=warnings)


def figure5(results: pd.DataFrame) -> Drawing:
    return _figure(results, "correlation", "Style against label")


def figure6(results: pd.DataFrame) -> Drawing:
    return _figure(results, "n_train", "Training rows")
