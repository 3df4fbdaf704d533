"""Every model of the styled study, in one table that the paper lacks."""

import pandas as pd

from genvsdisc.papers.shortcut.figures.styled import METHOD, VALUES, groups_and_warnings
from genvsdisc.papers.shortcut.results import cell, mark_notes, models_of
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def grid(results: pd.DataFrame) -> Drawing:
    groups, warnings = groups_and_warnings(results)
    models, blocks = models_of(groups), []
    for _, part in models.groupby("size", sort=False):
        rows = [
            [style.split(correlation)]
            + [cell(own, tuple(VALUES)) for _, own in level.groupby("paradigm", sort=False)]
            for correlation, level in part.groupby("correlation")
        ]
        blocks.append(Block(style.scope(part), rows))
    header = ["Styles", *map(style.label, models["paradigm"].unique())]
    caption = "Accuracy as in training / with random styles / of the worst group."
    datasets = ", ".join(map(style.title, models["dataset"].unique()))
    notes = [f"Means over models: {datasets}; {style.seeds(models)}.", METHOD, *mark_notes(models)]
    return Drawing(Table(caption, header, blocks), groups, notes, warnings=warnings)
