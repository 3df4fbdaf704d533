"""The layout of the figures that have a column for each data set."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genvsdisc.plotting import style
from genvsdisc.plotting.curves import curves

MAX_COLUMNS = 5
AXIS_NAMES = {"n_train": "Training rows", "size": "Model size"}


@dataclass(frozen=True)
class Panel:
    """One plot that is repeated for each data set: some columns of one attack's results."""

    title: str
    attack: str
    values: tuple[str, ...] = ("auroc",)  # if there are two, the second is dashed

    @property
    def unit(self) -> str:
        return "Accuracy" if self.values == ("accuracy",) else "AUROC"


def faceted(
    results: pd.DataFrame, panels: Sequence[Panel], handles: list[Line2D], along: str = "n_train"
) -> Figure:
    """Draws the panels for each facet, which is one data set at one model size or training size.
    A facet's panels are stacked, as in the paper, or side by side if there is only one facet."""
    describe: Callable[[object], str]
    if along == "n_train":
        fixed, describe = "size", style.models
    else:
        fixed, describe = "n_train", style.training_rows
    facets = [
        (f"{style.title(dataset)}\n{describe(level).lower()}", rows)
        for (dataset, level), rows in results.groupby(["dataset", fixed], sort=False)
    ]
    if len(facets) == 1:
        figure = _side_by_side(results, panels, along)
        title, _ = facets[0]
        style.legend(figure, handles, title.replace("\n", ", "))
    else:
        figure = _stacked(facets, results, panels, along)
        style.legend(figure, handles)
    return figure


def _side_by_side(results: pd.DataFrame, panels: Sequence[Panel], along: str) -> Figure:
    size = (2.5 * len(panels), 2.8) if len(panels) > 2 else (5.6, 3.4)
    figure = Figure(figsize=size, layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        _draw_panel(axes, results, results, panel, along)
        axes.set(title=panel.title, ylabel=panel.unit, xlabel=AXIS_NAMES[along])
    return figure


def _stacked(
    facets: list[tuple[str, pd.DataFrame]],
    results: pd.DataFrame,
    panels: Sequence[Panel],
    along: str,
) -> Figure:
    """Each facet is a column of panels. Too many columns wrap into further bands below."""
    bands, depth = math.ceil(len(facets) / MAX_COLUMNS), len(panels)
    columns = math.ceil(len(facets) / bands)
    size = (max(6, 0.8 + 1.8 * columns), 0.4 + (0.9 + 1.45 * depth) * bands)
    figure = Figure(figsize=size, layout="constrained")
    cells = figure.add_gridspec(depth * bands, columns)
    for index, (title, rows) in enumerate(facets):
        band, column = divmod(index, columns)
        for row, panel in enumerate(panels):
            axes = figure.add_subplot(cells[depth * band + row, column])
            _draw_panel(axes, rows, results, panel, along)
            axes.set_title(title if row == 0 else "")
            axes.set_ylabel(f"{panel.title}\n{panel.unit}" if column == 0 else "")
            axes.set_xlabel(AXIS_NAMES[along] if row == depth - 1 else "")
            axes.tick_params(labelleft=column == 0, labelbottom=row == depth - 1)
    return figure


def _draw_panel(
    axes: Axes, facet: pd.DataFrame, everything: pd.DataFrame, panel: Panel, along: str
) -> None:
    """The limits of the y-axis come from `everything`, so that facets can be compared by eye."""
    lines = ("-", "--") if len(panel.values) > 1 else (None,)
    for value, line in zip(panel.values, lines, strict=True):
        curves(axes, facet[facet["attack"] == panel.attack], value, along, line)
    shown = everything[list(panel.values)].astype(float)
    if panel.unit == "AUROC":
        axes.axhline(0.5, **style.REFERENCE)
        axes.set_ylim(min(0.44, shown.min(axis=None) - 0.03), 1.02)
    else:
        axes.axhline(facet["majority_accuracy"].iloc[0], **style.REFERENCE)
        both = shown.assign(majority=everything["majority_accuracy"]).to_numpy()
        axes.set_ylim(max(-0.02, both.min() - 0.04), min(1.02, both.max() + 0.04))
