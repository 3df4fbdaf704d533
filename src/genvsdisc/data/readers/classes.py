"""A column of classes: one for each row, and what else such a column may turn out to hold."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from genvsdisc.data.readers.tables import NOT_A_NUMBER, Table

USUAL_ROWS = 10  # where most classes have this many rows, a class of one stands out
THOUSANDS = r"\d{1,3}(,\d{3})+"
ONE_LABEL = (
    "one class, but rows have several labels. Keep one in each row, or join them with + to make "
    "each combination a class"
)
WITHHELD = "-1 usually marks withheld labels, as in a benchmark's test split. Use labelled rows."


def _parts(cell: str) -> list[str]:
    """Of "a, b", "a|b", "['a', 'b']", "['a' 'b']" or "1 2"."""
    separator = r"[\s,;|#]+" if re.fullmatch(r"[\d\s,;|#\[\]]+", cell) else r"[,;|#]|'\s+'"
    parts = (part.strip(" []{}()'\"").casefold() for part in re.split(separator, cell))
    return [part for part in parts if part]


def _several(cells: list[str], *, decimal_comma: bool) -> list[str]:
    """The cells that list classes. Mostly that shows since the classes also occur alone."""
    parts = {cell: _parts(cell) for cell in cells if not re.fullmatch(THOUSANDS, cell)}
    alone = {own[0] for own in parts.values() if len(own) == 1}
    listed = [cell for cell, own in parts.items() if len(own) > 1]
    if decimal_comma and all(re.fullmatch(r"\d+,5", cell) for cell in listed):  # half stars
        return []
    firsts, lasts = ({parts[cell][end] for cell in listed} for end in (0, -1))
    if not alone and lasts <= firsts and lasts - {"0", "5"}:  # 0,1 and 1,2 and 2,0
        return listed
    # No number has two commas, and no program writes one number as 1 and another as 2,0.
    plain_list = r"\[['\"].*\]|\d+(,\d+){2,}" + (r"|\d+,0|\[.*\]" if alone else "")
    return [c for c in listed if alone.issuperset(parts[c]) or re.fullmatch(plain_list, c)]


def read(table: Table, *names: str) -> list[pd.Categorical]:
    """As `Table.categories`, but a row with several labels is refused."""
    for name in names:
        table.require(name, table.is_single(name), ONE_LABEL)
        cells = table.strings(name).str.strip()
        common = list(cells.value_counts().index[:10_000])
        several = _several(common, decimal_comma=table.decimal_comma)
        table.require(name, ~cells.isin(several).to_numpy(), ONE_LABEL)
    return table.categories(*names)


def doubts(labels: pd.Categorical) -> Iterator[str]:
    """A warning for each class that may be none."""
    names, counts = list(labels.categories), labels.value_counts()
    for name in names:
        if name.lower() in NOT_A_NUMBER:
            yield f"'{name}' is taken for a class. Empty such cells if it means unknown."
        elif (bare := name.strip(".,;:'\"")) != name and bare in names:
            yield f"'{name}' and '{bare}' are taken for two classes. If they are one, write one."
        elif counts[name] == 1 and counts.median() >= USUAL_ROWS:
            yield f"The class '{name[:40]}' has one row only. Check that it is no slip."
    is_polarity = "-2" in names or set(names) in ({"-1", "1"}, {"-1", "0", "1"})
    comes_last = (labels[len(labels) - counts.get("-1", 0) :] == "-1").all() and len(names) > 2
    if "-1" in names and (comes_last or not is_polarity):
        yield f"-1 is taken for a class, in {np.sum(labels == '-1'):,} rows. But {WITHHELD}"
    if fractions := [name for name in names if re.fullmatch(r"-?\d+\.\d+", name)]:
        yield f"Fractions such as {fractions[0]} are taken for classes, not for scores or lists."
    for name in names:
        if re.search(r"\w[,;|] ?[^\W\d]", name) or (" " in name and set(name.split()) <= {*names}):
            yield f"'{name[:40]}' is taken for one class, and not for several labels."
            break
