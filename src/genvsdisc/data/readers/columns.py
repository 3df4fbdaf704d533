"""Which column holds the text, and which the label."""

from collections.abc import Callable, Sequence

import pandas as pd

from genvsdisc.data.readers.limits import MAX_CLASSES
from genvsdisc.data.readers.tables import TEXT, Table
from genvsdisc.errors import UserError

LABEL = ("label", "labels", "class", "target", "category", "sentiment", "y")
# As Label Studio and Prodigy export it.
EXPORTED_LABEL = (
    *(f"annotations.result.value.{kind}" for kind in ("choices", "taxonomy")),
    "accept",
)
NO_LABEL = ("id", "split", "fold", "set", "answer")  # few values, but never guessed to be the class


def text_column(table: Table, given: str | None, *taken: str) -> tuple[str, list[str]]:
    """The column, and a warning if it was guessed from its cells and not from its name."""
    name = table.named(given) if given else table.find(TEXT, "Name its column with --text")
    return (name, []) if given or name in table.columns else _guess(table, "text", _texts, taken)


def text_and_label(
    table: Table, text: str | None, label: str | None, groups: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    label_name = table.named(label) if label else _named_label(table)
    text_name, warnings = text_column(table, text, label_name, *groups)
    if not label and label_name not in table.columns:
        label_name, guess = _guess(table, "label", _labels, (text_name, *groups))
        warnings += guess
    if text_name == label_name:
        raise UserError(f"{table.origin}: {text_name} cannot be both the text and the label.")
    return {"text": text_name, "label": label_name}, warnings


def _guess(
    table: Table,
    role: str,
    pick: Callable[[dict[str, pd.Series]], list[str]],
    taken: Sequence[str],
) -> tuple[str, list[str]]:
    free = [name for name in table.columns if table.columns.count(name) == 1 and name not in taken]
    found = pick({name: _cells(table, name) for name in free})
    if len(found) != 1:
        listed = ", ".join(name[:40] for name in (found or table.columns)[:30])
        raise UserError(
            f"{table.origin}: which is the {role}, of the columns {listed}? Name its column with "
            f"--{role}, by name or by position from 1."
        )
    warning = f"By its cells, the column '{found[0][:40]}' was taken for the {role}."
    return found[0], [f"{warning} --{role} chooses another."]


def _named_label(table: Table) -> str:
    exported = [name for name in EXPORTED_LABEL if name in table.columns]
    if exported and set(LABEL).isdisjoint(table.columns):
        return exported[0]
    return table.find(LABEL, "Name its column with --label")


def _cells(table: Table, name: str) -> pd.Series:
    column = table.column(name)
    cells = table.strings(name) if table.is_single(name).all() else column.astype(str)
    return cells.fillna("").str.strip()


def _texts(columns: dict[str, pd.Series]) -> list[str]:
    """Of the columns whose cells mostly differ and hold words, those over half the longest."""
    lengths = {
        name: cells.str.len().mean()
        for name, cells in columns.items()
        if cells.nunique() > len(cells) / 10 and cells.str.contains(r"\s|[^ -~]").mean() > 0.5
    }
    return [name for name, length in lengths.items() if length > max(lengths.values()) / 2]


def _labels(columns: dict[str, pd.Series]) -> list[str]:
    """The columns that have a few values, which recur. One that only divides the classes of
    another, or gives them other names, is left out."""
    found: list[str] = []
    counts = {name: cells[cells != ""].value_counts() for name, cells in columns.items()}
    for name in sorted(counts, key=lambda name: len(counts[name])):
        count, cells = counts[name], columns[name]
        recurs = count[count > 1].sum() >= 0.9 * count.sum() > 0.45 * len(cells)
        if name in NO_LABEL or not (recurs and 1 < len(count) <= MAX_CLASSES):
            continue
        if not any(columns[other].groupby(cells).nunique().max() == 1 for other in found):
            found.append(name)
    return found
