"""The one reader for users' tables: CSV, TSV, JSON Lines, JSON and Parquet, gzipped or not."""

import codecs
import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genvsdisc.errors import UserError, suggest

TRUTH = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}
HEADER_LINES = 20  # how far down a title may push the header


@dataclass(frozen=True)
class Table:
    """Cells as they were saved. Each accessor refuses, by row, what it cannot read."""

    origin: str
    frame: pd.DataFrame  # its index is the line or row number that the user would look for
    unit: str = "row"
    decimal_comma: bool = False

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def column(self, name: str) -> pd.Series:
        if name not in self.frame:
            raise UserError(
                f"{self.origin} has no column '{name}'. Add it, or rename one of its columns: "
                f"{', '.join(self.columns[:30])}."
            )
        if self.columns.count(name) > 1:
            raise UserError(f"{self.origin} has two columns named '{name}'. Keep one.")
        return self.frame[name]

    def require(self, name: str, good: NDArray[np.bool_], need: str) -> None:
        if not good.all():
            column = self.column(name)[~good]
            value = column.iloc[0]
            shown = "empty" if value is None or value == "" else f"'{str(value)[:40]}'"
            more = f", like {len(column) - 1} more" if len(column) > 1 else ""
            raise UserError(
                f"{self.origin}, {self.unit} {column.index[0]}: {name} is {shown}{more}. "
                f"It must be {need}. Correct or remove such rows."
            )

    def texts(self, name: str) -> list[str]:
        return [str(value) for value in self.column(name).astype(object).fillna("")]

    def _parse(self, name: str, words: dict[str, int]) -> NDArray[np.float64]:
        column = self.column(name)
        if not pd.api.types.is_numeric_dtype(column):
            text = column.astype(str).str.strip().str.lower().str.replace("\u2212", "-")
            if self.decimal_comma:
                text = text.str.replace(",", ".")
            column = text.replace({word: str(value) for word, value in words.items()})
            # Python's own conversion, since pandas' is off in the last digit.
            column = column.where(pd.to_numeric(column, errors="coerce").notna(), "nan")
        return np.asarray(column.to_numpy(dtype=object, na_value=np.nan), dtype=np.float64)

    def numbers(self, name: str) -> NDArray[np.float64]:
        values = self._parse(name, {})
        self.require(name, np.isfinite(values), "a finite number")
        return values

    def integers(self, name: str, low: int, high: int) -> NDArray[np.int64]:
        values = self._parse(name, {})
        good = (values >= low) & (values <= high) & (values == np.round(values))
        self.require(name, good, f"a whole number from {low} to {high}")
        return values.astype(np.int64)

    def booleans(self, name: str) -> NDArray[np.bool_]:
        values = self._parse(name, TRUTH)
        self.require(name, np.isin(values, (0, 1)), "1 or 0, true or false, or yes or no")
        return values.astype(bool)


def read_table(path: Path, expected: Sequence[str]) -> Table:
    """`expected` columns tell the header from a title above it."""
    name = path.name.lower().removesuffix(".gz")
    suffix = Path(name).suffix
    if path.is_file() and suffix not in READERS:
        raise UserError(f"{path}: unknown file type '{suffix}'. {suggest(suffix, READERS)}")
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
        if not content.strip():
            _refuse(path, "it is empty")
        table = READERS[suffix](str(path), content, expected)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
        _refuse(path, str(error))
    if table.frame.empty:
        _refuse(path, "it has no rows")
    table.frame.columns = pd.Index([_column_name(column) for column in table.frame.columns])
    return table


def _refuse(origin: object, reason: str) -> NoReturn:
    raise UserError(
        f"Cannot read {origin}: {reason.rstrip('.')}. If it was cut off or damaged, "
        "copy or save it again."
    ) from None


def _column_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def _decode(content: bytes) -> str:
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if utf16 else "utf-8-sig")


def _delimited(origin: str, content: bytes, expected: Sequence[str]) -> Table:
    text = _decode(content)
    csv.field_size_limit(2**31 - 1)
    top = [line for line, _ in zip(io.StringIO(text, None), range(HEADER_LINES), strict=False)]

    def likeness(choice: tuple[int, str]) -> tuple[int, bool, int]:
        cells = next(csv.reader([top[choice[0]]], delimiter=choice[1], skipinitialspace=True), [])
        return len(set(expected) & set(map(_column_name, cells))), choice[0] == 0, len(cells)

    skip, delimiter = max(((i, d) for i in range(len(top)) for d in ",;\t|"), key=likeness)
    lines = io.StringIO(text, None)
    for _ in range(skip):
        next(lines)
    spaced = f"{delimiter} " in top[skip]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    header = next(reader)
    while header and not header[-1].strip():
        header.pop()
    rows, numbers = [], []
    try:
        for cells in reader:
            if not "".join(cells).strip():
                continue
            if len(cells) < len(header) or "".join(cells[len(header) :]).strip():
                raise csv.Error(f"{len(cells)} cells under a header of {len(header)}")
            rows.append(cells[: len(header)])
            numbers.append(skip + reader.line_num)
    except csv.Error as error:
        raise UserError(
            f"{origin}, line {skip + reader.line_num}: {error}. Complete or remove the line, "
            f"and put in double quotes any cell that holds {delimiter!r} or a quote."
        ) from None
    frame = pd.DataFrame(rows, index=numbers, columns=header, dtype=str)
    return Table(origin, frame, "line", decimal_comma=delimiter != ",")


def _records(origin: str, records: dict[int, Any], unit: str) -> Table:
    for number, record in records.items():
        if not isinstance(record, dict):
            raise UserError(f"{origin}, {unit} {number}: each row must be a JSON object.")
    return Table(origin, pd.DataFrame(records.values(), index=list(records), dtype=object), unit)


def _json_lines(origin: str, content: bytes, expected: Sequence[str]) -> Table:
    records = {}
    for number, line in enumerate(io.StringIO(_decode(content), None), start=1):
        if line.strip():
            try:
                records[number] = json.loads(line)
            except json.JSONDecodeError as error:
                _refuse(f"{origin}, line {number}", error.msg)
    return _records(origin, records, "line")


def _json(origin: str, content: bytes, expected: Sequence[str]) -> Table:
    text = _decode(content)
    if not text.lstrip().startswith("["):  # `datasets` and Spark save JSON Lines as .json
        return _json_lines(origin, content, expected)
    return _records(origin, dict(enumerate(json.loads(text), start=1)), "row")


def _parquet(origin: str, content: bytes, expected: Sequence[str]) -> Table:
    return from_frame(origin, pd.read_parquet(io.BytesIO(content)))


def from_frame(origin: str, frame: pd.DataFrame) -> Table:
    return Table(origin, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))


READERS: dict[str, Callable[[str, bytes, Sequence[str]], Table]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json,
    ".parquet": _parquet,
}
