"""What groups are made from. A data set that has any keeps them in one file, which is handed
down to its logits: a categorical column `<family>/<attribute>` each, indexed by the row's id.
A row with no value is in none of that attribute's groups."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genvsdisc.data.readers.tables import Table
from genvsdisc.errors import UserError

MAX_VALUES = 200
FILE = "attributes.parquet"
THRESHOLD = 0.5
PRESENT = "present"


def column(family: str, attribute: str) -> str:
    return f"{family}/{attribute}"


def presence(scores: NDArray[np.float64]) -> pd.Categorical:
    """As in WILDS, the rows without an identity form no group."""
    return pd.Categorical.from_codes(np.where(scores >= THRESHOLD, 0, -1), [PRESENT])


def read(table: Table, name: str) -> pd.Categorical:
    (values,) = table.categories(name)
    if len(values.categories) > MAX_VALUES:
        raise UserError(
            f"{table.origin}: {name} has {len(values.categories):,} values, too many for groups "
            f"(at most {MAX_VALUES}). Put them in bands, or name other columns with --group."
        )
    if not len(values.categories):
        raise UserError(f"{table.origin}: {name} is empty. Name other columns with --group.")
    return values


def families(frame: pd.DataFrame) -> dict[str, dict[str, pd.Series]]:
    found: dict[str, dict[str, pd.Series]] = {}
    for name in frame.columns:
        family, _, attribute = name.partition("/")
        found.setdefault(family, {})[attribute] = frame[name]
    return found


def hand_down(source: Path, target: Path) -> None:
    if (source / FILE).exists():
        shutil.copyfile(source / FILE, target / FILE)
