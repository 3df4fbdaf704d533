"""Folders of a store, in archives that are written once and never changed.

An archive is a .tar.xz with <stage>/<name>-<key>/<file>. A table of scores is rounded, and its name
ends in .npz. An attack's figures are cut to DECIMALS. A table of groups keeps only the rows that
were scored. Other files are as in the store.
"""

import io
import json
import lzma
import re
import tarfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from genvsdisc.data import attributes
from genvsdisc.errors import UserError, cause_of
from genvsdisc.snapshot import rounding
from genvsdisc.store.files import replacing
from genvsdisc.store.folders import FILE, MANIFEST, Store, manifest_of
from genvsdisc.store.keys import digest

DECIMALS = 5
SUFFIX = ".tar.xz"
SCORES = ".parquet.npz"
FOLDER = re.compile(r"(extract|simulate|attack)/\w[\w.-]*")


def _is_scores(path: Path) -> bool:
    if path.suffix != ".parquet" or path.parent.parent.name != "extract":
        return False
    frame = pd.read_parquet(path)
    return "id" in frame and all(kind.kind in "bif" for kind in frame.dtypes)


def _files(folder: Path) -> Iterator[tuple[str, bytes]]:
    record = manifest_of(folder)
    names = record.pop("files")
    scores = {name: pd.read_parquet(folder / name) for name in names if _is_scores(folder / name)}
    for name in names:
        path = folder / name
        if name in scores:
            yield path.stem + SCORES, rounding.encode(scores[name])
        elif name == attributes.FILE:
            groups, scored = pd.read_parquet(path), pd.concat(x["id"] for x in scores.values())
            yield name, groups[groups.index.isin(scored)].to_parquet()
        elif name == "attacks.json":
            whole = json.loads(path.read_bytes())
            cut = json.loads(path.read_bytes(), parse_float=lambda x: round(float(x), DECIMALS))
            yield name, json.dumps(cut | {"model": whole["model"]}).encode()
        else:
            yield name, path.read_bytes()
    yield MANIFEST, json.dumps(record).encode()


def pack(store: Store, folders: Iterable[str], into: Path) -> Path:
    """In the order of their names, so that models on the same rows share those columns."""
    folders = sorted(folders)
    path = into / f"{digest(folders)}{SUFFIX}"
    with replacing(path) as new, tarfile.open(new, "w:xz", preset=9) as archive:
        for folder in folders:
            for name, content in _files(store.open(folder)):
                entry = tarfile.TarInfo(f"{folder}/{name}")
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return path


def _entries(path: Path) -> Iterator[tuple[str, str, bytes]]:
    """Each file's folder, name and content."""
    try:
        with tarfile.open(path, "r:xz") as archive:
            for entry in archive:
                folder, _, name = entry.name.rpartition("/")
                file = archive.extractfile(entry) if entry.isfile() else None
                if not (file and FOLDER.fullmatch(folder) and FILE.fullmatch(name)):
                    raise tarfile.TarError(f"{entry.name} is no file of a store")
                yield folder, name, file.read()
    except (tarfile.TarError, lzma.LZMAError, EOFError) as error:
        raise UserError(f"Cannot read {path}: {cause_of(error)}. Restore it from git.") from None


def listed(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"*{SUFFIX}"))


def folders_in(path: Path) -> set[str]:
    return {folder for folder, _, _ in _entries(path)}


def _store(store: Store, folder: str, files: dict[str, bytes]) -> None:
    record: dict[str, Any] = json.loads(files.pop(MANIFEST))
    with store.writing(folder) as output:
        for name, content in files.items():
            if name.endswith(SCORES):
                table = rounding.decode(content)
                table.to_parquet(output / name.removesuffix(".npz"), index=False)
            else:
                (output / name).write_bytes(content)
        store.commit(folder, output, record | {"rounded": True})


def unpack(path: Path, store: Store) -> set[str]:
    """Gives the archive's folders. One that the store has already is left as it is."""
    folders = set()
    for folder, entries in groupby(_entries(path), key=lambda entry: entry[0]):
        folders.add(folder)
        if not store.has(folder):
            _store(store, folder, {name: content for _, name, content in entries})
    return folders
