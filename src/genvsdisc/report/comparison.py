"""Our numbers beside the published ones.

A line of a paper's `published.csv` is one cell of a table as it was printed. Its `metric` and
`where` say which column of our artefact's CSV, averaged over which rows, corresponds to it.
"""

from functools import cache
from importlib.resources import files

import pandas as pd

from genvsdisc.papers.registry import PAPERS
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING


@cache
def published() -> pd.DataFrame:
    """Every paper's cells."""
    frames = []
    for name in PAPERS:
        path = files(f"genvsdisc.papers.{name}") / "published.csv"
        if path.is_file():
            with path.open("rb") as file:
                frames.append(pd.read_csv(file, dtype=str))
    return pd.concat(frames, ignore_index=True)


def our_value(results: pd.DataFrame, metric: str, where: str) -> float:
    """`metric` is a column, or an expression in columns. `where` is column=value;column=value."""
    chosen = pd.Series(True, results.index)
    for column, _, level in (term.partition("=") for term in where.split(";")):
        numeric = pd.api.types.is_numeric_dtype(results[column])
        chosen &= results[column] == (pd.to_numeric(level, "coerce") if numeric else level)
    values = results[metric] if metric in results else results.eval(metric)  # eval is slow
    return float(values[chosen].mean())


def beside(artefact: str, results: pd.DataFrame | None) -> dict[str, dict[str, tuple[str, str]]]:
    """Our value and the paper's, as text, by the row and column of the paper's table."""
    table: dict[str, dict[str, tuple[str, str]]] = {}
    for cell in published().query("artefact == @artefact").itertuples():
        ours = float("nan") if results is None else our_value(results, cell.metric, cell.where)
        text = f"{ours:,.0f}" if ours >= 1000 else MISSING if pd.isna(ours) else style.digits(ours)
        table.setdefault(cell.row, {})[cell.column] = text, cell.value
    return table
