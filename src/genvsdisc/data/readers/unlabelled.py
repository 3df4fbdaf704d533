"""A user's file of texts to classify."""

from pathlib import Path

from genvsdisc.data.readers.columns import LABEL, text_column
from genvsdisc.data.readers.formats import read_table
from genvsdisc.data.readers.tables import TEXT, column_name


def read_texts(
    path: Path, column: str | None, encoding: str | None
) -> tuple[list[str], list[str], list[str]]:
    """Every row's id and text, and the warnings. Ids are the file's own, or the rows' numbers."""
    named = [column_name(column)] if column and not column.isdecimal() else []
    expected = (*named, *TEXT, *LABEL, "id")
    table = read_table(path, expected, encoding, labelled=False)
    name, guess = text_column(table, column)
    texts, warnings = table.texts(name), [*table.remarks, *guess]
    has_header = table.columns != [str(n + 1) for n in range(len(table.columns))]
    if table.unit == "line" and has_header and set(expected).isdisjoint(table.columns):
        warnings.append(
            f"Line {table.frame.index[0] - 1} was taken for the header, though it has no usual "
            "name, and gets no answer. If it is a row, add a header above it, with `text` in it."
        )
    if empty := sum(not text.strip() for text in texts):
        warnings.append(f"{empty:,} rows have no text, so their predictions mean nothing.")
    return table.ids(own=name != "id"), texts, warnings
