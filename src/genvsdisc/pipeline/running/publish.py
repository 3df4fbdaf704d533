"""Copies a drawing from the store to figures/, tables/ or report/."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

from genvsdisc.store import written
from genvsdisc.store.folders import Store


def is_current(folder: Path, files: Sequence[str]) -> bool:
    """True if the published files have the same bytes as the stored ones."""
    pairs = [(folder / Path(file).name, Path(file)) for file in files]
    return all(a.is_file() and b.is_file() and filecmp.cmp(a, b, shallow=False) for a, b in pairs)


def publish(folder: Path, files: Sequence[Path]) -> None:
    Store(folder.parent).open(folder.name)  # refuses a damaged folder
    for file in files:
        written.copy(folder / file.name, file, private=not folder.stat().st_mode & 0o077)
