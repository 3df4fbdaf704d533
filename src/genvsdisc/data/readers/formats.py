"""The one reader of users' tables: CSV, TSV, JSON (Lines), Parquet and xlsx, gzipped or not."""

import codecs
import gzip
import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from genvsdisc.data.readers import delimited, limits
from genvsdisc.data.readers.tables import Table, column_name, from_frame
from genvsdisc.errors import UserError, suggest

Reader = Callable[[str, bytes, Sequence[str]], Table]


def read_table(path: Path, expected: Sequence[str]) -> Table:
    """Reads a table. The `expected` column names help to tell the header from a title above it."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_file() and suffix not in READERS:
        raise UserError(f"{path}: unknown file type '{suffix}'. {suggest(suffix, READERS)}")
    try:
        limits.require_bytes(path, path.stat().st_size)
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = _unpacked(path, content)
        if not content.strip(b" \t\r\n\xef\xbb\xbf\xff\xfe\x00"):
            _refuse(path, "it is empty")
        table = READERS.get(suffix, _text(delimited.read))(str(path), content, expected)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UserError:
        raise
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        _refuse(path, str(error))
    if table.frame.empty:
        _refuse(path, "it has no rows")
    limits.require_rows(path, len(table.frame))
    return replace(table, frame=table.frame.rename(columns=column_name))


def _refuse(origin: object, reason: str) -> NoReturn:
    raise UserError(
        f"Cannot read {origin}: {reason.rstrip('.')}. If it was cut off or damaged, "
        "copy or save it again."
    ) from None


def _unpacked(path: Path, packed: bytes) -> bytes:
    """Decompresses gzip. The size is checked first, so an oversized file never fills the memory."""
    with gzip.open(io.BytesIO(packed)) as file:
        while file.read(2**24):
            limits.require_bytes(path, file.tell())
    return gzip.decompress(packed)


def _encoding(origin: str, content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\x00" in content[:200]:
        raise UserError(f"{origin} is not UTF-8 or UTF-16 text. Save it as UTF-8.")
    try:
        content.decode()
    except UnicodeDecodeError as error:
        rest = content.decode(errors="ignore")
        bad, good = (
            len(content) - len(rest.encode()),
            len(rest) - len(rest.encode("ascii", "ignore")),
        )
        if bad > good:
            return "cp1252"
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{origin}, line {line}: this is not UTF-8, as the rest is. Save it all as UTF-8."
        ) from None
    return "utf-8-sig"


def _text(read: Callable[[str, io.TextIOBase, Sequence[str]], Table]) -> Reader:
    def decoding(origin: str, content: bytes, expected: Sequence[str]) -> Table:
        encoding = _encoding(origin, content)
        try:
            table = read(origin, io.TextIOWrapper(io.BytesIO(content), encoding), expected)
        except UnicodeError:
            raise UserError(
                f"{origin} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8."
            ) from None
        guess = ("Not UTF-8, so read as Windows-1252.",) if encoding == "cp1252" else ()
        return replace(table, remarks=table.remarks + guess)

    return decoding


def _records(origin: str, records: dict[int, Any], unit: str) -> Table:
    for number, record in records.items():
        if not isinstance(record, dict):
            raise UserError(f"{origin}, {unit} {number}: each row must be a JSON object.")
    return Table(origin, pd.DataFrame(records.values(), index=list(records), dtype=object), unit)


def _json_lines(origin: str, text: io.TextIOBase, expected: Sequence[str]) -> Table:
    records = {}
    for number, line in enumerate(text, start=1):
        if line.strip():
            try:
                records[number] = json.loads(line)
            except json.JSONDecodeError as error:
                _refuse(f"{origin}, line {number}", error.msg)
            limits.require_rows(origin, len(records))
    return _records(origin, records, "line")


def _json(origin: str, text: io.TextIOBase, expected: Sequence[str]) -> Table:
    try:
        value = json.load(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        text.seek(0)  # `datasets` and Spark save JSON Lines as .json
        return _json_lines(origin, text, expected)
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list)]
        if {"columns", "data"} <= value.keys():  # pandas' "split"
            return from_frame(origin, pd.DataFrame(value["data"], None, value["columns"], object))
        if len(lists) == 1:  # {"data": [rows]}
            value = lists[0]
        elif all(isinstance(item, list | dict) for item in value.values()):  # by column
            return from_frame(origin, pd.DataFrame(value, dtype=object))
    rows = value if isinstance(value, list) else [value]
    return _records(origin, dict(enumerate(rows, start=1)), "row")


def _parquet(origin: str, content: bytes, expected: Sequence[str]) -> Table:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        limits.require_rows(origin, file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.require_bytes(origin, sum(group.total_byte_size for group in groups))
        frame = file.read().to_pandas()
        return from_frame(origin, frame.reset_index() if frame.index.name else frame)
    except ArrowException as error:
        _refuse(origin, str(error))


def _xlsx(origin: str, content: bytes, expected: Sequence[str]) -> Table:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def rows(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some programs state wrong ones
        for row in sheet.values:
            texts = ("" if cell is None else unescape(str(cell)) for cell in row)
            yield [text.replace("\r\n", "\n") for text in texts]

    def header_of(sheet: Any) -> tuple[delimited.Likeness, int, list[str]]:
        top = enumerate(islice(rows(sheet), delimited.HEADER_LINES), start=1)
        ranked = [(delimited.likeness(cells, expected), number, cells) for number, cells in top]
        return max(ranked, key=lambda row: row[0], default=((0, 0), 0, []))

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.require_bytes(origin, sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
        found = {sheet: head for sheet in sheets if (head := header_of(sheet))[0][1]}
        if not found:
            _refuse(origin, "it is empty")
        most = max(head[0][0] for head in found.values())
        best, *rivals = (sheet for sheet, head in found.items() if head[0][0] == most)
        if rivals:
            raise UserError(
                f"{origin}: the rows could be in the sheet '{best.title}' or '{rivals[0].title}'. "
                "Save the one that you mean as a file of its own."
            )
        _, skip, header = found[best]
        padded = (cells + [""] * (len(header) - len(cells)) for cells in rows(best))
        below = islice(enumerate(padded, 1), skip, None)
        table = delimited.tabulate(origin, header, below, "row", skip - 1)
        if len(found) > 1:
            remark = f"Of {len(found)} sheets, only '{best.title}' was read."
            table = replace(table, remarks=(*table.remarks, remark))
        return table
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:  # the last is broken XML
        _refuse(origin, f"it is not an xlsx workbook ({error})")


READERS: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), _text(delimited.read)),
    **dict.fromkeys((".jsonl", ".ndjson"), _text(_json_lines)),
    ".json": _text(_json),
    ".parquet": _parquet,
    ".xlsx": _xlsx,
}
