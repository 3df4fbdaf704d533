"""Finds and deletes the folders of the store that are no longer wanted."""

import shutil
from pathlib import Path

from genvsdisc.store.folders import MANIFEST, Store, read_manifest


def unwanted(store: Store, wanted: set[str], spared_names: tuple[str, ...]) -> list[str]:
    """Finished, unfinished and damaged folders, as paths within the store. A folder is spared if it
    is `wanted`, if its name starts with one of `spared_names`, or if it is being built."""
    finished, unfinished = (
        sorted(f for f in folders - wanted if not f.partition("/")[2].startswith(spared_names))
        for folders in (store.filled(), store.listed(".work"))
    )
    for folder in finished:
        read_manifest(store.root / folder)  # refuses a store of a later format
    return [
        *finished,
        *(f".work/{folder}" for folder in unfinished if not store.is_locked(folder)),
        *(f".damaged/{folder}" for folder in sorted(store.listed(".damaged"))),
    ]


def bytes_in(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


def delete(path: Path) -> None:
    if path.is_symlink():  # what it points to belongs to another store
        path.unlink()
    else:
        (path / MANIFEST).unlink(missing_ok=True)  # first, since the rest will not be whole
        shutil.rmtree(path)
