"""JSON and JSON Lines, with the nested records that labelling tools export."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

import pandas as pd

from genvsdisc.data.readers.grids import known_names, tabulate
from genvsdisc.data.readers.tables import Table, from_frame
from genvsdisc.errors import UserError

MANY_KEYS = 100


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif value is not None:
        yield path, value


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """{"a": [{"b": 1}]} gives {"a.b": 1}. Several values stay a list."""
    if {dict, list}.isdisjoint(map(type, record.values())):
        return record
    found: dict[str, list[Any]] = {}
    for path, value in _leaves(record, ""):
        found.setdefault(path, []).append(value)
    return {path: seen if len(seen) > 1 else seen[0] for path, seen in found.items()}


def _table(origin: str, records: dict[int, Any], expected: Sequence[str], unit: str) -> Table:
    if records and all(isinstance(record, list) for record in records.values()):
        rows = ((n, ["" if x is None else str(x) for x in row]) for n, row in records.items())
        return tabulate(origin, rows, expected, unit)
    for number, record in records.items():
        if not isinstance(record, dict):
            raise UserError(f"{origin}, {unit} {number}: each row must be a JSON object.")
        records[number] = _flat(record)
    keys = Counter(key for record in records.values() for key in record)
    # Without this, a new key in each row would make rows × rows cells.
    least = len(records) / MANY_KEYS if len(keys) > MANY_KEYS else 0
    kept = [key for key, count in keys.items() if count >= least]
    table = Table(origin, pd.DataFrame(records.values(), list(records), kept, object), unit)
    if rare := len(keys) - len(kept):
        return table.remark(f"Ignored {rare:,} keys that under 1 row in {MANY_KEYS} has.")
    return table


def read_lines(origin: str, text: TextIO, expected: Sequence[str]) -> Table:
    records = {}
    for number, line in enumerate(text, start=1):
        if line.strip():
            try:
                records[number] = json.loads(line)
            except json.JSONDecodeError as error:
                hint = " (a list of rows belongs in a .json file)" if line.strip() == "[" else ""
                raise ValueError(f"line {number}: {error.msg}{hint}") from None
    return _table(origin, records, expected, "line")


def read(origin: str, text: TextIO, expected: Sequence[str]) -> Table:
    try:
        value = json.load(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        text.seek(0)  # `datasets` and Spark save JSON Lines as .json
        return read_lines(origin, text, expected)
    parts = {"": value if isinstance(value, list) else [value]}
    if isinstance(value, dict):
        lists = {key: item for key, item in value.items() if isinstance(item, list) and item}
        nested = {key: item for key, item in lists.items() if isinstance(item[0], list | dict)}
        objects = [item for item in value.values() if isinstance(item, dict)]
        named = known_names(list(value), expected)
        if {"columns", "data"} <= value.keys():  # pandas' "split"
            return from_frame(origin, pd.DataFrame(value["data"], None, value["columns"], object))
        if nested and not named:  # {"train": [rows], "test": [rows]}
            parts = nested
        elif (
            objects
            and not named
            and (len(objects) > len(objects[0]) or known_names(list(objects[0]), expected))
        ):  # {id: row}
            parts = {"": objects}
        elif (lists and len(lists) == len(value)) or len(objects) > 1:  # by column
            columns = pd.DataFrame({k: v for k, v in value.items() if v}, dtype=object)
            parts = {"": columns.to_dict("records")}
    rows = dict(enumerate((row for part in parts.values() for row in part), start=1))
    table = _table(origin, rows, expected, "row")
    if len(parts) > 1:
        return table.remark(f"The rows of {', '.join(list(parts)[:10])} are taken together.")
    return table
