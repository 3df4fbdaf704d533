"""Which column holds the text, and which the label."""

from collections.abc import Sequence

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


def text_and_label(
    table: Table, text: str | None, label: str | None, groups: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """The two columns, and a warning if either was guessed from its cells and not from its name."""
    found = {
        "text": table.named(text) if text else table.find(TEXT, "Name its column with --text"),
        "label": table.named(label) if label else _named_label(table),
    }
    guessed, free = [], [name for name in table.columns if table.columns.count(name) == 1]
    for role, given, guess in (("text", text, _texts), ("label", label, _labels)):
        if given or found[role] in table.columns:
            continue
        others = [name for name in free if name not in (*found.values(), *groups)]
        candidates = guess({name: _cells(table, name) for name in others})
        if len(candidates) != 1:
            listed = ", ".join(name[:40] for name in (candidates or table.columns)[:30])
            raise UserError(
                f"{table.origin}: which is the {role}, of the columns {listed}? Name its column "
                f"with --{role}, by name or by position from 1."
            )
        found[role] = candidates[0]
        guessed.append(f"the column '{found[role][:40]}' was taken for the {role}")
    if found["text"] == found["label"]:
        raise UserError(f"{table.origin}: {found['text']} cannot be both the text and the label.")
    warning = f"By its cells, {' and '.join(guessed)}. --text and --label choose others."
    return found, [warning] if guessed else []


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
