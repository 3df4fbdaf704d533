"""The survey: Figure 2's comparison, with P-AR, on all nine data sets at two training sizes."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from genvsdisc.metrics.controls import control_notes, is_weak
from genvsdisc.papers.membership.figures.leakage import GBM_PANELS
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import count_weak, mark_if_weak, mean, table_drawing
from genvsdisc.plotting.curves import side_by_side
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.facets import Panel
from genvsdisc.plotting.table import Block, Table

SETTING = ["size", "n_train"]
AXIS_NAMES = {"AUROC": "AUROC (0.5: no leakage)", "Accuracy": "Accuracy"}


def _settings(results: pd.DataFrame) -> list[pd.DataFrame]:
    """The results for each model size and training size, with the most rows first."""
    return [part for _, part in results.groupby(SETTING, sort=False)][::-1]


def _draw_panel(axes: Axes, results: pd.DataFrame, panel: Panel) -> None:
    rows = results[results["attack"] == panel.attack]
    datasets, paradigms = list(rows["dataset"].unique()), list(rows["paradigm"].unique())
    for (dataset, paradigm), models in rows.groupby(["dataset", "paradigm"], sort=False):
        look, values = style.LOOKS[paradigm], models[panel.values[0]]
        y = datasets.index(dataset) + side_by_side(paradigms.index(paradigm), len(paradigms))
        fill = "white" if is_weak(models).any() else look.colour
        axes.hlines(y, values.min(), values.max(), color=look.colour, lw=0.8)
        axes.plot(values.mean(), y, look.marker, ms=4.5, mec=look.colour, mfc=fill, mew=0.9)
    for y, (_, models) in enumerate(rows.groupby("dataset", sort=False)):
        baseline = 0.5 if panel.unit == "AUROC" else models["majority_accuracy"].iloc[0]
        axes.vlines(baseline, y - 0.5, y + 0.5, **style.REFERENCE)
        if y % 2:
            axes.axhspan(y - 0.5, y + 0.5, color="0.95", lw=0, zorder=0)
    axes.set_yticks(range(len(datasets)), map(style.title, datasets))
    axes.set_ylim(len(datasets) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(False)
    if panel.unit == "AUROC":
        axes.set_xlim(min(0.44, results["auroc"].min() - 0.02), 1.02)


def _summary(results: pd.DataFrame) -> Table:
    blocks = []
    for part in _settings(results):
        rows = []
        for paradigm, models in part.groupby("paradigm", sort=False):
            attacks = (models[models["attack"] == panel.attack] for panel in GBM_PANELS[:2])
            means = [mean(own["auroc"]) for own in attacks] + [mean(models["accuracy"])]
            rows.append([style.label(paradigm), *means, count_weak(models)])
        blocks.append(Block(style.size_and_rows(part), rows))
    header = ["", "AUROC, logits", "AUROC, probabilities", "Accuracy", "Did not learn"]
    return Table("Means over data sets and seeds.", header, blocks)


def means(results: pd.DataFrame) -> Drawing:
    """Its CSV has every attack on every model."""
    return table_drawing(_summary(results), results)


def figure(results: pd.DataFrame) -> Drawing:
    results = results[results["attack"].isin([panel.attack for panel in GBM_PANELS])]
    parts, count = _settings(results), results["dataset"].nunique()
    fig = Figure(figsize=(8.4, 0.7 + (0.6 + 0.29 * count) * len(parts)), layout="constrained")
    grid = fig.subplots(len(parts), len(GBM_PANELS), sharex="col", sharey=True, squeeze=False)
    for line, part in zip(grid, parts, strict=True):
        for axes, panel in zip(line, GBM_PANELS, strict=True):
            _draw_panel(axes, part, panel)
            axes.set_title(f"{panel.title}, {style.training_rows(part['n_train'].iloc[0])}")
            axes.tick_params(labelbottom=True)
        if results["size"].nunique() > 1:
            line[0].set_ylabel(style.models(part["size"].iloc[0]))
    for axes, panel in zip(grid[-1], GBM_PANELS, strict=True):
        axes.set_xlabel(AXIS_NAMES[panel.unit])
    looks = [style.LOOKS[name] for name in results["paradigm"].unique()]
    handles = [
        Line2D([], [], c=x.colour, ls="", marker=x.marker, ms=5, label=x.label) for x in looks
    ]
    style.legend(fig, handles)
    note = (
        f"A marker is the mean over {style.seeds(results)}, and its line their range. Hollow: one "
        "of its models has not learned, that is, does no better than guessing at its own rates. "
        "The attack is a cross-fitted gradient-boosted model (GBM). Grey line: chance, or always "
        "answering the majority class."
    )
    return Drawing(fig, results, [note, *control_notes(results)], _summary(results))


def table(results: pd.DataFrame) -> Drawing:
    """Its CSV has every attack on every model."""
    on_logits, blocks = results[results["attack"] == "gbm_logits"], []
    for part in _settings(on_logits):
        rows = []
        for dataset, own in part.groupby("dataset", sort=False):
            cells = [
                mark_if_weak(
                    f"{models['auroc'].mean():.2f} / {models['accuracy'].mean():.2f}", models
                )
                for _, models in own.groupby("paradigm", sort=False)
            ]
            rows.append([style.title(dataset), *cells, f"{own['majority_accuracy'].iloc[0]:.2f}"])
        blocks.append(Block(style.size_and_rows(part), rows))
    header = ["Data set", *map(style.label, results["paradigm"].unique()), "Majority class"]
    caption = "The survey: AUROC of the GBM attack on logits / accuracy."
    return table_drawing(Table(caption, header, blocks), results)
