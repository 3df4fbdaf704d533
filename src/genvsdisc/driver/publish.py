"""Published files are copies of keyed ones, and are judged by content."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from genvsdisc.plan.files import replacing
from genvsdisc.plan.store import Store

STAMP = Path(".snakemake/genvsdisc-now")


def is_current(folder: Path, files: Sequence[str]) -> bool:
    pairs = [(folder / Path(file).name, Path(file)) for file in files]
    return all(a.is_file() and b.is_file() and filecmp.cmp(a, b, shallow=False) for a, b in pairs)


def fresh_stamp(files: Sequence[str]) -> str:
    """A file newer than `files`. As an input, it makes Snakemake replace them."""
    STAMP.parent.mkdir(exist_ok=True)
    STAMP.touch()
    earlier = STAMP.stat().st_mtime - 2  # some file systems keep whole seconds only
    for path in map(Path, files):
        if path.exists() and path.stat().st_mtime > earlier:
            os.utime(path, (earlier, earlier))
    return str(STAMP)


def publish(folder: Path, files: Sequence[Path]) -> None:
    Store(folder.parent).open(folder.name)
    for file in files:
        with replacing(file, durable=False) as temporary:
            shutil.copyfile(folder / file.name, temporary)
