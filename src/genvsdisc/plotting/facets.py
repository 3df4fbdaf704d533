"""The layout of the figures that have a column for each data set."""

import math
from collections.abc import Sequence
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
    title: str
    attack: str
    values: tuple[str, ...] = ("auroc",)  # a first is drawn solid and a second dashed

    @property
    def unit(self) -> str:
        return "Accuracy" if self.values == ("accuracy",) else "AUROC"


def faceted(
    results: pd.DataFrame, panels: Sequence[Panel], handles: list[Line2D], along: str = "n_train"
) -> Figure:
    """Panels are stacked for each data set, as in the paper, or side by side if there is one."""
    other, name = ("size", style.models) if along == "n_train" else ("n_train", style.training)
    facets = [
        (f"{style.title(dataset)}\n{name(level).lower()}", rows)
        for (dataset, level), rows in results.groupby(["dataset", other], sort=False)
    ]
    heading = None
    if len(facets) == 1:
        figure = Figure(
            figsize=(2.5 * len(panels), 2.8) if len(panels) > 2 else (5.6, 3.4),
            layout="constrained",
        )
        for axes, panel in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            _draw(axes, results, results, panel, along)
            axes.set(title=panel.title, ylabel=panel.unit, xlabel=AXIS_NAMES[along])
        heading = facets[0][0].replace("\n", ", ")
    else:
        bands, depth = math.ceil(len(facets) / MAX_COLUMNS), len(panels)
        columns = math.ceil(len(facets) / bands)
        size = (max(6, 0.8 + 1.8 * columns), 0.4 + (0.9 + 1.45 * depth) * bands)
        figure = Figure(figsize=size, layout="constrained")
        cells = figure.add_gridspec(depth * bands, columns)
        for index, (title, rows) in enumerate(facets):
            band, column = divmod(index, columns)
            for row, panel in enumerate(panels):
                axes = figure.add_subplot(cells[depth * band + row, column])
                _draw(axes, rows, results, panel, along)
                axes.set_title(title if row == 0 else "")
                axes.set_ylabel(f"{panel.title}\n{panel.unit}" if column == 0 else "")
                axes.set_xlabel(AXIS_NAMES[along] if row == depth - 1 else "")
                axes.tick_params(labelleft=column == 0, labelbottom=row == depth - 1)
    style.legend(figure, handles, heading)
    return figure


def _draw(
    axes: Axes, facet: pd.DataFrame, everything: pd.DataFrame, panel: Panel, along: str
) -> None:
    """Limits come from `everything`, so that panels can be compared by eye."""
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
