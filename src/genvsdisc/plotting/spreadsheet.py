"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path
from typing import Any, TextIO

import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _escape_formula(cell: Any) -> Any:
    """A text that would be run as a formula gets a leading apostrophe. A number needs none, nor
    do signs alone, such as the classes + and -."""
    if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) and cell.strip("+-"):
        return cell if pd.notna(pd.to_numeric(cell, errors="coerce")) else f"'{cell}"
    return cell


def write_csv(frame: pd.DataFrame, path: Path | TextIO) -> None:
    frame = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_escape_formula)
    frame.rename(columns=_escape_formula).to_csv(path, index=False)
