"""Our numbers beside the published ones.

A line of `published/<paper>.csv` is one cell of a table as it was printed. Its `metric` and `where`
say which column of our artefact's CSV, averaged over which rows, corresponds to it.
"""

from functools import cache
from importlib.resources import files

import pandas as pd

from genvsdisc.artefacts import style
from genvsdisc.artefacts.cells import MISSING


@cache
def published() -> pd.DataFrame:
    """With each cell's artefact."""
    frames = []
    for paper, folder in (("membership", ""), ("shortcut", "shortcut/")):
        with files(__package__).joinpath(f"published/{paper}.csv").open("rb") as file:
            cells = pd.read_csv(file, dtype=str)
        kind = cells["table"].str.startswith("fig").map({True: "figures/", False: "tables/"})
        frames.append(cells.assign(artefact=kind + folder + cells["table"]))
    return pd.concat(frames, ignore_index=True)


def our_value(results: pd.DataFrame, metric: str, where: str) -> float:
    for column, _, level in (term.partition("=") for term in where.split(";")):
        numeric = pd.api.types.is_numeric_dtype(results[column])
        results = results[results[column] == (pd.to_numeric(level, "coerce") if numeric else level)]
    return float(results.eval(metric).mean())


def beside(artefact: str, results: pd.DataFrame | None) -> dict[str, dict[str, tuple[str, str]]]:
    """By row and column: ours and the paper's."""
    table: dict[str, dict[str, tuple[str, str]]] = {}
    for cell in published().query("artefact == @artefact").itertuples():
        ours = float("nan") if results is None else our_value(results, cell.metric, cell.where)
        text = f"{ours:,.0f}" if ours >= 1000 else MISSING if pd.isna(ours) else style.digits(ours)
        table.setdefault(cell.row, {})[cell.column] = text, cell.value
    return table
