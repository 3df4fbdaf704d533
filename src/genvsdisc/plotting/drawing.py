"""The result of a drawer, which is a function that makes one figure or table from results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.plotting.table import Block, Table


@dataclass(frozen=True)
class Drawing:
    content: Figure | Table
    data: pd.DataFrame  # the numbers shown, one row per seed
    notes: Sequence[str]  # how to read it, and its controls
    summary: Table | None = None  # a figure's main numbers, for the terminal
    warnings: Sequence[str] = ()  # faults found in the results, printed beside the departures
    more_figures: Sequence["Drawing"] = ()  # each goes on a page of its own, with its own notes


def one_for_each_recipe(drawings: Mapping[str, Drawing]) -> Drawing:
    """Joins the drawings of several recipes, so that no mean is ever taken across recipes."""
    first, *others = drawings.values()
    if not others:
        return first
    data = pd.concat([drawing.data for drawing in drawings.values()], ignore_index=True)
    if isinstance(first.content, Table):
        tables = {name: d.content for name, d in drawings.items() if isinstance(d.content, Table)}
        notes = _merged({name: drawing.notes for name, drawing in drawings.items()})
        warnings = _merged({name: drawing.warnings for name, drawing in drawings.items()})
        return Drawing(_stacked(tables), data, notes, warnings=warnings)
    for name, drawing in drawings.items():
        assert isinstance(drawing.content, Figure)
        drawing.content.text(0, 1, f"Recipe: {name}", va="bottom", fontweight="bold")
    summaries = {name: drawing.summary for name, drawing in drawings.items() if drawing.summary}
    summary = _stacked(summaries) if summaries else None
    return replace(first, data=data, summary=summary, more_figures=others)


def _stacked(tables: Mapping[str, Table]) -> Table:
    blocks = [
        Block("; ".join(filter(None, [f"Recipe {name}", block.heading])), block.rows)
        for name, table in tables.items()
        for block in table.blocks
    ]
    return replace(next(iter(tables.values())), blocks=blocks)


def _merged(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """A note that all recipes share is given once, and any other with the name of its recipe."""
    shared = set.intersection(*map(set, notes.values()))
    named = (x if x in shared else f"Recipe {name}: {x}" for name in notes for x in notes[name])
    return list(dict.fromkeys(named))
