"""From rows of cells, as in a CSV file or a spreadsheet, to a table with a header."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, compress, islice

import numpy as np
import pandas as pd

from genvsdisc.data.readers.limits import require_rows
from genvsdisc.data.readers.tables import Table, column_name
from genvsdisc.errors import UserError

TITLE_LINES = 20  # how far down a title may push the header
LONGEST_NAME = 8  # words
CHUNK = 50_000  # rows held as Python strings, which take many times the room of a frame's

Numbered = tuple[int, list[str]]  # a row's cells, after the number that the user would look for


def known_names(cells: Sequence[str], expected: Sequence[str]) -> int:
    """How many `expected` names a row holds. One alone could be chance, and counts as none."""
    count = len(set(expected) & set(map(column_name, cells)))
    return count if count > 1 else 0


def _is_number(cells: pd.Series) -> bool:
    return bool(pd.to_numeric(cells, errors="coerce").notna().all())


def _is_data(first: list[str], below: pd.DataFrame, expected: Sequence[str]) -> bool:
    """A row is no header if one of its cells recurs in that column, as a label does, or is
    a number above numbers, as an id is, or is too long for a name. A survey's question may be a
    name of any length."""
    if all(cell.strip().isdecimal() for cell in first if cell):  # pandas' names: 0, 1, ...
        return False
    same = below == first
    recurs = same[~same.all(axis=1)].any() & np.array(first, dtype=object).astype(bool)
    if any(column_name(cell) in expected for cell in compress(first, ~recurs)):
        return False
    numbers = (
        _is_number(pd.Series([cell])) and _is_number(below[position][:CHUNK])
        for position, cell in enumerate(first)
    )
    if any(numbers):
        return True
    return bool(recurs.any()) or any(len(c.split()) > LONGEST_NAME and "?" not in c for c in first)


def tabulate(origin: str, rows: Iterable[Numbered], expected: Sequence[str], unit: str) -> Table:
    """Finds the header, if there is one. Without one, the columns are named 1, 2 and so on."""
    rows = iter(rows)
    top = list(islice(rows, TITLE_LINES))
    ranks = [(known_names(cells, expected), sum(map(bool, cells)) > 1) for _, cells in top]
    start = ranks.index(max(ranks))
    first, counts = top[start][1], Counter({f"{unit}s above the table": start})
    width = len(first)
    named = max((i + 1 for i, cell in enumerate(first) if cell.strip()), default=0)

    def require(number: int, count: int, good: bool) -> None:
        if not good:
            raise UserError(
                f"{origin}, {unit} {number}: {count} cells under a header of {named}. Complete or "
                f"remove the {unit}, and put in double quotes any cell that holds the separator."
            )

    def fitted(row: Numbered) -> Numbered:
        number, cells = row
        require(number, len(cells), len(cells) >= named and not "".join(cells[width:]).strip())
        return number, (cells + [""] * width)[:width]

    frames, rows = [], chain(top[start:], rows)
    while chunk := list(islice(rows, CHUNK)):
        filled = [row for row in chunk if "".join(row[1]).strip()]
        counts[f"empty {unit}s"] += len(chunk) - len(filled)
        cells = dict(row if len(row[1]) == width else fitted(row) for row in filled)
        frames.append(pd.DataFrame(cells.values(), list(cells), range(width), dtype=str))
        require_rows(origin, sum(map(len, frames)) - 1)
    frame = pd.concat(frames)
    remarks = [f"Skipped {what}: {count:,}." for what, count in counts.items() if count]
    if not ranks[start][0] and _is_data(first, frame[1:], expected):
        names = [str(position + 1) for position in range(width)]
        remarks.append(f"The first {unit} looks like the others, so it is not taken for a header.")
        return Table(origin, frame.set_axis(names, axis=1), unit, remarks=tuple(remarks))
    frame = frame[1:]
    if len(again := frame.index[(frame == first).all(axis=1)]):
        raise UserError(f"{origin}, {unit} {again[0]}: the header is repeated. Remove it.")
    spilled = frame.iloc[:, named:].map(str.strip).ne("").any(axis=1)
    if spilled.any():  # where a text comes last, its end was cut off; elsewhere, cells have moved
        require(
            spilled.idxmax(), width, frame[named - 1].str.strip().str.contains(" ").mean() > 0.5
        )
        remarks.append(
            f"Cells in columns with no name are ignored. {spilled.sum():,} rows have some, from "
            f"{unit} {spilled.idxmax()}."
        )
    frame = frame.iloc[:, :named].set_axis(first[:named], axis=1)
    return Table(origin, frame, unit, remarks=tuple(remarks))
