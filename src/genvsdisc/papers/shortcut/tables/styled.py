"""A table of every model that is trained on the styled reviews. It is not in the paper."""

import pandas as pd

from genvsdisc.papers.shortcut.results import one_row_per_model
from genvsdisc.papers.shortcut.styled import ACCURACIES, METHOD_NOTE, groups_and_warnings
from genvsdisc.papers.shortcut.tables.cells import accuracy_cell, mark_notes
from genvsdisc.plotting import style
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def grid(results: pd.DataFrame) -> Drawing:
    groups, warnings = groups_and_warnings(results)
    models, blocks = one_row_per_model(groups), []
    for _, part in models.groupby("size", sort=False):
        rows = []
        for correlation, level in part.groupby("correlation"):
            paradigms = level.groupby("paradigm", sort=False)
            cells = [accuracy_cell(runs, tuple(ACCURACIES)) for _, runs in paradigms]
            rows.append([style.correlation_label(correlation), *cells])
        blocks.append(Block(style.size_and_rows(part), rows))
    header = ["Styles", *map(style.label, models["paradigm"].unique())]
    caption = "Accuracy with styles as in training / with random styles / of the worst group."
    datasets = ", ".join(map(style.title, models["dataset"].unique()))
    averaged = f"Mean over the models for {datasets}, with {style.seeds(models)}."
    notes = [averaged, METHOD_NOTE, *mark_notes(models)]
    return Drawing(Table(caption, header, blocks), groups, notes, warnings=warnings)
