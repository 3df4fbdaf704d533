"""Text files with a row on each line: CSV, TSV, fastText's, or a label and then the text.

The parser is Python's `csv` in strict mode. Those of pandas and Arrow accept a stray quote, and
join the rows up to the next one into a single cell.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice, product
from typing import TextIO

import pandas as pd

from genvsdisc.data.readers.grids import TITLE_LINES, known_names, tabulate
from genvsdisc.data.readers.tables import Table, column_name, from_frame
from genvsdisc.errors import UserError

DELIMITERS = ",;\t|"
SAMPLE_LINES = 200
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


def _header(top: list[str], expected: Sequence[str]) -> tuple[int, str] | None:
    """The line and the delimiter that give the most known names, if any do."""

    def rank(choice: tuple[int, str]) -> tuple[int, int, int]:
        cells = next(csv.reader([top[choice[0]]], delimiter=choice[1], skipinitialspace=True))
        return known_names(cells, expected), -choice[0], len(cells)

    best = max(product(range(len(top[:TITLE_LINES])), DELIMITERS), key=rank)
    return best if rank(best)[0] else None


def _delimiter(top: list[str], least_share: float) -> str | None:
    """The one that gives most rows the same width. A tab comes first, as texts seldom hold one."""
    shares = {}
    for delimiter in DELIMITERS:
        widths = Counter(len(cells) for cells in csv.reader(top, delimiter=delimiter) if cells)
        shares[delimiter] = max((widths[w] / widths.total() for w in widths if w > 1), default=0)
    best = "\t" if shares["\t"] >= 0.8 else max(shares, key=shares.__getitem__)
    return best if shares[best] >= least_share else None


def _fasttext(line: str) -> list[str]:
    text = FASTTEXT_LABEL.sub("", line).lstrip(" ,").removesuffix("\n")
    return [", ".join(FASTTEXT_LABEL.findall(line)), text]


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


@_long_cells()
def read(
    origin: str, text: TextIO, expected: Sequence[str], *, labelled: bool, is_csv: bool
) -> Table:
    top = list(islice(text, SAMPLE_LINES))
    text.seek(0)
    if header := _header(top, expected):
        return _separated(origin, text, expected, *header)
    if FASTTEXT_LABEL.search(top[0]) and not re.search(r"__label__\S*[,;]", top[0]):
        rows = enumerate(chain([["label", "text"]], map(_fasttext, text)))
        table = tabulate(origin, rows, ("label", "text"), "line")
        labels = table.frame["label"].map(lambda cell: cell.split(", ") if ", " in cell else cell)
        return replace(table, frame=table.frame.assign(label=labels))
    least_share = 0.5 if is_csv else 0.8
    if not labelled and (
        column_name(top[0].replace('"', "")) in expected or not (is_csv or "\t" in top[0])
    ):
        return _one_column(origin, text, expected, quoted=is_csv)
    starts = [re.findall(r'^[^\s,;|"]+ |', line)[0] for line in top if line.strip()]
    if all(starts) and len(set(starts)) <= len(starts) / 4:  # a few first words: they may be labels
        least_share = 2 if "".join(starts).replace(" ", "").isdecimal() else 0.98
    if delimiter := _delimiter(top, least_share):
        return _separated(origin, text, expected, 0, delimiter)
    if not labelled:
        return _one_column(origin, text, expected, quoted=True)
    split = (line.removesuffix("\n").split(maxsplit=1) for line in text)
    rows = enumerate(([*cells, "", ""][:2] for cells in split), start=1)
    table = tabulate(origin, rows, expected, "line")
    return table.remark("No separator was found, so each line is split after its first word.")


def _one_column(origin: str, text: TextIO, expected: Sequence[str], *, quoted: bool) -> Table:
    """A text on each line, under a header only if that is a known name."""
    plain = (line.removesuffix("\n") for line in text)
    lines = map(",".join, csv.reader(text, strict=True)) if quoted else plain
    cells = list(lines)  # an empty line is a row too, so that the answers keep in step
    while not cells[-1].strip():
        cells.pop()
    name = cells.pop(0) if column_name(cells[0]) in expected else "text"
    return from_frame(origin, pd.DataFrame({name: cells}))


def _separated(
    origin: str, text: TextIO, expected: Sequence[str], skip: int, delimiter: str
) -> Table:
    """The first `skip` lines are not parsed, since a title may hold a stray quote."""
    spaced = f"{delimiter} " in next(islice(text, skip, None))

    def parse(*, quoted: bool) -> Table:
        text.seek(0)
        reader = csv.reader(
            chain([""] * skip, islice(text, skip, None)),
            delimiter=delimiter,
            skipinitialspace=spaced,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            strict=True,
        )
        try:
            table = tabulate(origin, ((reader.line_num, row) for row in reader), expected, "line")
        except csv.Error as error:
            if quoted and delimiter == "\t":  # many programs write TSV with no quoting at all
                return parse(quoted=False)
            raise UserError(
                f"{origin}, line {reader.line_num}: {error}. Complete or remove the line, and put "
                f"in double quotes any cell that holds {delimiter!r} or a quote."
            ) from None
        breaks = (cells.str.contains("\n").any() for _, cells in table.frame.items())
        if quoted and delimiter == "\t" and any(breaks):
            with suppress(UserError):  # two stray quotes can swallow the rows between them
                if len((other := parse(quoted=False)).frame) > len(table.frame):
                    return other
        table = replace(table, decimal_comma=delimiter != ",")
        return table if quoted else table.remark("Quotes are taken as part of the text.")

    return parse(quoted=True)
