"""The one reader of users' tables: text files, JSON (Lines), Parquet and xlsx."""

import codecs
import csv
import io
import json
import lzma
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from genvsdisc.data.readers import delimited, grids, limits, records
from genvsdisc.data.readers.packed import unpacked
from genvsdisc.data.readers.tables import Table, column_name, from_frame
from genvsdisc.errors import UserError

JSON: dict[str, Callable[..., Table]] = {
    ".json": records.read,
    ".jsonl": records.read_lines,
    ".ndjson": records.read_lines,
}
DAMAGE: tuple[type[Exception], ...] = (OSError, EOFError, ValueError, RecursionError, csv.Error)
DAMAGE += (zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_table(
    path: Path, expected: Sequence[str], encoding: str | None = None, *, labelled: bool = True
) -> Table:
    """Reads a table. The `expected` column names help to tell the header from other rows.
    Unless it is `labelled`, a text file with no separator has one column."""
    try:
        content, suffix = unpacked(path, binary=BINARY, json=JSON)
        if not content.strip(b" \t\r\n\xef\xbb\xbf\xff\xfe\x00"):
            raise ValueError("it is empty")
        if suffix in BINARY:
            table = BINARY[suffix](str(path), content, expected)
        else:
            is_csv = suffix in (".csv", ".tsv")
            parse = JSON.get(suffix) or partial(delimited.read, labelled=labelled, is_csv=is_csv)
            table = _text(str(path), content, partial(parse, expected=expected), encoding)
        if table.frame.empty:
            raise ValueError("it has no rows")
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (UserError, MemoryError):
        raise
    except DAMAGE as error:
        raise UserError(
            f"Cannot read {path}: {str(error).rstrip('.')}. If it was cut off or damaged, "
            "copy or save it again."
        ) from None
    limits.require_rows(path, len(table.frame))
    return replace(table, frame=table.frame.rename(columns=column_name))


def decoded(content: bytes, encoding: str | None) -> TextIO:
    """Only Unicode's encodings show in the bytes. A guess at any other could garble the texts."""
    name = codecs.lookup(encoding or json.detect_encoding(content)).name
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig" if name == "utf-8" else name)


def _text(
    origin: str, content: bytes, parse: Callable[[str, TextIO], Table], encoding: str | None
) -> Table:
    text = decoded(content, encoding)
    name, raw = text.encoding.removesuffix("-sig"), text.buffer
    try:
        return parse(origin, text)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, raw.tell() - len(error.object) + error.start) + 1
        raise UserError(
            f"{origin}, line {line}: this is not {name} text. Correct that line, or save it as CSV "
            "in UTF-8, JSON, Parquet or xlsx. If the whole file has another encoding, name it: "
            "Excel's plain CSV needs --encoding cp1252 in Western Europe and the Americas."
        ) from None


def _parquet(origin: str, content: bytes, expected: Sequence[str]) -> Table:
    import pyarrow as pa
    from pyarrow import compute, parquet

    def unpacked_bytes(array: Any) -> int:
        if pa.types.is_dictionary(array.type):
            return compute.binary_length(array.dictionary).take(array.indices).sum().as_py() or 0
        return unpacked_bytes(array.values) if hasattr(array, "values") else int(array.nbytes)

    try:
        about = parquet.read_metadata(pa.BufferReader(content))
        limits.require_rows(origin, about.num_rows)
        groups = list(map(about.row_group, range(about.num_row_groups)))
        limits.require_bytes(origin, sum(group.total_byte_size for group in groups))
        # As dictionaries, strings are held once however often they recur, and can be measured.
        chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        strings = {c.path_in_schema for c in chunks if c.physical_type == "BYTE_ARRAY"}
        strings -= {c.path_in_schema for c in chunks if "DELTA" in "".join(c.encodings)}
        file = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=list(strings))
        table = file.read(use_threads=False).flatten()
        limits.require_bytes(
            origin, sum(unpacked_bytes(a) for c in table.columns for a in c.chunks)
        )
        frame = table.to_pandas(use_threads=False)
    except pa.ArrowException as error:
        raise ValueError(error) from None
    frame = frame.reset_index() if frame.index.name else frame
    return from_frame(origin, frame.astype(dict.fromkeys(frame.select_dtypes("category"), object)))


def _xlsx(origin: str, content: bytes, expected: Sequence[str]) -> Table:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    @lru_cache(maxsize=1024, typed=True)  # so that a string that cells share stays one string
    def as_text(cell: object) -> str:
        return "" if cell is None else unescape(str(cell)).replace("\r\n", "\n")

    def rows(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some programs state wrong ones
        size = 0
        for row in sheet.values:
            cells = list(map(as_text, row))
            limits.require_bytes(origin, size := size + sum(map(len, cells)) + 8 * len(cells))
            yield cells

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.require_bytes(origin, sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
        tops = {
            sheet: list(filter(any, islice(rows(sheet), grids.TITLE_LINES))) for sheet in sheets
        }
        known = {
            s: max(grids.known_names(c, expected) for c in top) for s, top in tops.items() if top
        }
        if not known:
            raise ValueError("it is empty")
        best, *rivals = (sheet for sheet in known if known[sheet] == max(known.values()))
        if rivals:
            raise UserError(
                f"{origin}: the rows could be in the sheet '{best.title}' or '{rivals[0].title}'. "
                "Name the columns of the one that you mean, or save it as a file of its own."
            )
        width = max(map(len, tops[best]))
        padded = [cells + [""] * (width - len(cells)) for cells in rows(best)]
    except (zipfile.BadZipFile, KeyError, SyntaxError, TypeError, IndexError) as error:
        raise ValueError(f"it is not a whole xlsx workbook ({error})") from None
    table = grids.tabulate(origin, enumerate(padded, start=1), expected, "row")
    if len(known) > 1:
        return table.remark(f"Of {len(known)} sheets, only '{best.title}' was read.")
    return table


BINARY = {".parquet": _parquet, ".xlsx": _xlsx}
