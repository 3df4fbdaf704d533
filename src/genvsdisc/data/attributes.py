"""Attributes: the properties of a row, such as an identity or a style, that define its groups.

A data set with attributes keeps them in one file, which each stage copies on, as far as the logits.
The file is indexed by row id and has one categorical column, `<family>/<attribute>`, for each
attribute. A row with no value is in none of that attribute's groups.
"""

import re
import shutil
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genvsdisc.data.readers.tables import NOT_A_NUMBER, Table
from genvsdisc.errors import UserError

MAX_VALUES = 200
MOST_NUMBERS, BANDS = 20, 4  # a column with more different numbers is cut into bands
MOST_CROSSED = 2000  # values, in all the intersections together
FILE = "attributes.parquet"
THRESHOLD = 0.5
PRESENT = "present"
EMPTY = "(empty)"


def column(family: str, attribute: str) -> str:
    return f"{family}/{attribute}"


def presence(scores: NDArray[np.float64]) -> pd.Categorical:
    """Marks the rows that mention an identity. As in WILDS, the other rows form no group."""
    return pd.Categorical.from_codes(np.where(scores >= THRESHOLD, 0, -1), [PRESENT])


def joined(parts: Sequence[pd.Categorical]) -> pd.Categorical:
    """One column of several files, read as if they were one: 1.0 is 1, and EU is eu."""
    cells = pd.concat(pd.Series(part, dtype=str) for part in parts)
    return Table("", pd.DataFrame({"cells": cells})).categories("cells")[0]


def _amounts(cells: list[str]) -> dict[str, float]:
    """What each cell stands for, or nothing unless all are amounts. A comma or a point divides
    thousands if it has three digits after it wherever it occurs. A point also needs a cell such as
    959 or 1.000.000 to show that."""
    plain = cells
    for mark, other in (",.", ".,"):
        pattern = rf"-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d+)?"
        is_shown = mark == "," or any(re.fullmatch(r"-?\d{3}|.*\..*[.,].*", x) for x in cells)
        if is_shown and all(re.fullmatch(pattern, cell) for cell in cells if mark in cell):
            plain = [cell.replace(mark, "") for cell in plain]
    if not all(re.fullmatch(r"-?(0|[1-9]\d{0,14})([.,]\d+)?", cell) for cell in plain):
        return {}
    return {cell: float(own.replace(",", ".")) for cell, own in zip(cells, plain, strict=True)}


def _banded(values: pd.Categorical) -> pd.Categorical:
    """`values` are numbers, in order. Each goes to the quarter of the rows that holds its middle
    row, so a very common one, such as 0, tends to get a band to itself."""
    names, counts = values.categories.to_numpy(), values.value_counts().to_numpy()
    band = (BANDS * (counts.cumsum() - counts / 2) / counts.sum()).astype(int)
    _, band = np.unique(band, return_inverse=True)
    ends = (names[band == index][[0, -1]] for index in range(band.max() + 1))
    titles = [low if low == high else f"{low} to {high}" for low, high in ends]
    return pd.Categorical.from_codes(np.where(values.codes < 0, -1, band[values.codes]), titles)


def grouped(origin: str, name: str, values: pd.Categorical) -> tuple[pd.Categorical, list[str]]:
    """A column of `Table.categories` as an attribute, and any warning. The rows with no value have
    one of their own, since a model may do worst on just those."""
    warnings, used = [], values.remove_unused_categories()
    cells = [cell for cell in used.categories if re.fullmatch(r"-?[\d.,]*\d", cell)]
    words = [x for x in used.categories.difference(cells) if x.lower() not in NOT_A_NUMBER]
    if len(cells) > MOST_NUMBERS >= len(words) and (amounts := _amounts(cells)):
        values = _banded(used.set_categories(sorted(cells, key=amounts.__getitem__)))
        values = values.add_categories(words)  # such as "unknown"
        values[used.isin(words)] = np.asarray(used)[used.isin(words)]
        warnings.append(
            f"{name} holds over {MOST_NUMBERS} different numbers, so it is cut into bands at its "
            "quartiles. If they are codes and not amounts, put a letter before each."
        )
    if len(values.categories) > MAX_VALUES:
        raise UserError(
            f"{origin}: {name} has {len(values.categories):,} values, too many for groups "
            f"(at most {MAX_VALUES}). Merge some, or name other columns with --group."
        )
    if not len(values.categories):
        raise UserError(f"{origin}: {name} is empty. Name other columns with --group.")
    if values.isna().any():
        values = values.set_categories(list(dict.fromkeys([*values.categories, EMPTY])))
        values = values.fillna(EMPTY)
    return values, warnings


def crossed(origin: str, groups: Mapping[str, pd.Categorical]) -> dict[str, pd.Categorical]:
    """The intersections of each two attributes, and of all. Only those that have a row."""
    if len(groups) < 2:
        raise UserError(f"{origin} has one attribute, and --cross needs two. Add one, or omit it.")
    found, count = {}, 0
    for names in dict.fromkeys([*combinations(groups, 2), tuple(groups)]):
        codes = np.column_stack([groups[name].codes for name in names])
        has_all, own = (codes >= 0).all(1), np.full(len(codes), -1)
        cells, own[has_all] = np.unique(codes[has_all], axis=0, return_inverse=True)
        if (count := count + len(cells)) > MOST_CROSSED:
            raise UserError(
                f"{origin}: the attributes have over {MOST_CROSSED:,} intersections. Name fewer "
                "columns with --group, or merge some of their values."
            )
        # A value that itself has the sign is quoted, or two intersections could share a name.
        words = [[repr(x) if "×" in x else x for x in groups[name].categories] for name in names]
        titles = [" × ".join(words[i][code] for i, code in enumerate(cell)) for cell in cells]
        found[" × ".join(names)] = pd.Categorical.from_codes(own, titles)
    return found


def families(frame: pd.DataFrame) -> dict[str, dict[str, pd.Series]]:
    found: dict[str, dict[str, pd.Series]] = {}
    for name in frame.columns:
        family, _, attribute = name.partition("/")
        found.setdefault(family, {})[attribute] = frame[name]
    return found


def copy_file(source: Path, target: Path) -> None:
    """Copies the attributes from one stage's folder to the next, if the data set has any."""
    if (source / FILE).exists():
        shutil.copyfile(source / FILE, target / FILE)
