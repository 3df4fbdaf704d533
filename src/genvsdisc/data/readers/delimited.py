"""Reads CSV and TSV files as people save them, and turns a spreadsheet's rows into a table."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pandas as pd

from genvsdisc.data.readers.limits import require_rows
from genvsdisc.data.readers.tables import Table, column_name
from genvsdisc.errors import UserError

HEADER_LINES = 20  # how far down a title may push the header
CHUNK = 50_000  # rows held as Python strings, which take many times the room of a frame's

Likeness = tuple[int, int]


def likeness(cells: Sequence[str], expected: Sequence[str]) -> Likeness:
    """Rates how much a row looks like a header, by its known column names and then its width."""
    filled = [column_name(cell) for cell in cells if cell.strip()]
    known = len(set(expected) & set(filled))
    if known == 1:  # a single known word could be chance
        known = 0
    return known, len(filled)


def tabulate(
    origin: str, header: Sequence[str], rows: Iterable[tuple[int, list[str]]], unit: str, above: int
) -> Table:
    """Builds a table from numbered rows. Remarks count empty rows and those `above` the header."""
    header, blank, count = list(header), 0, 0
    while header and not header[-1].strip():
        header.pop()

    def filled() -> Iterator[tuple[int, list[str]]]:
        nonlocal blank
        for number, cells in rows:
            if not "".join(cells).strip():
                blank += 1
            elif len(cells) < len(header) or "".join(cells[len(header) :]).strip():
                raise UserError(
                    f"{origin}, {unit} {number}: {len(cells)} cells under a header of "
                    f"{len(header)}. Complete or remove the {unit}, and put in double quotes any "
                    "cell that holds the separator."
                )
            elif cells[: len(header)] == header:
                raise UserError(f"{origin}, {unit} {number}: the header is repeated. Remove it.")
            else:
                yield number, cells[: len(header)]

    source, frames = filled(), []
    while chunk := list(islice(source, CHUNK)):
        require_rows(origin, count := count + len(chunk))
        numbers, cells = zip(*chunk, strict=True)
        frames.append(pd.DataFrame(cells, index=numbers, columns=header, dtype=str))
    skipped = {f"{unit}s above the header": above, f"empty {unit}s": blank}
    remarks = tuple(f"Skipped {what}: {count:,}." for what, count in skipped.items() if count)
    return Table(origin, pd.concat(frames) if frames else pd.DataFrame(), unit, remarks=remarks)


def read(origin: str, text: io.TextIOBase, expected: Sequence[str]) -> Table:
    csv.field_size_limit(2**31 - 1)
    top = list(islice(text, HEADER_LINES))

    def rank(choice: tuple[int, str]) -> tuple[int, bool, int]:
        cells = next(csv.reader([top[choice[0]]], delimiter=choice[1], skipinitialspace=True), [])
        known, width = likeness(cells, expected)
        return known, choice[0] == 0 and width > 1, width

    skip, delimiter = max(((i, d) for i in range(len(top)) for d in ",;\t|"), key=rank)

    def parse(*, quoted: bool) -> Table:
        text.seek(0)
        reader = csv.reader(
            islice(text, skip, None),
            delimiter=delimiter,
            skipinitialspace=f"{delimiter} " in top[skip],
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            strict=True,
        )
        try:
            rows = ((skip + reader.line_num, cells) for cells in reader)
            table = tabulate(origin, next(reader), rows, "line", skip)
        except csv.Error as error:
            if quoted and delimiter == "\t":  # many programs write TSV with no quoting at all
                return parse(quoted=False)
            raise UserError(
                f"{origin}, line {skip + reader.line_num}: {error}. Complete or remove the line, "
                f"and put in double quotes any cell that holds {delimiter!r} or a quote."
            ) from None
        if quoted and delimiter == "\t" and reader.line_num > 1 + len(table.frame):
            with suppress(UserError):  # two stray quotes can swallow the rows between them
                if len((other := parse(quoted=False)).frame) > len(table.frame):
                    return other
        remark = () if quoted else ("Quotes are taken as part of the text.",)
        return replace(table, decimal_comma=delimiter != ",", remarks=table.remarks + remark)

    return parse(quoted=True)
