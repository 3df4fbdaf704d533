"""The folder that an audit writes to."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from genvsdisc.pipeline.running.console import say
from genvsdisc.store.locks import try_lock


@contextmanager
def claimed(wanted: Path) -> Iterator[Path]:
    """That folder, or while another audit is using it, the first free one of DIR-2, DIR-3..."""
    for number in count(1):
        out = wanted if number == 1 else Path(f"{wanted.absolute()}-{number}")
        out.mkdir(parents=True, exist_ok=True)
        lock, acquired = try_lock(str(out / ".lock"))
        if acquired:
            break
    if out != wanted:
        say(f"Another audit is using {wanted}/, so this one goes to {out}/.")
    try:
        yield out
    finally:
        lock.release()


@contextmanager
def drafting(out: Path, *, private: bool) -> Iterator[Path]:
    """A folder whose files replace those in `out` once they are all written."""
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as draft:
        yield Path(draft)
        if (out / "rows.csv").exists():
            (out / "rows.csv").unlink()
            say(
                f"This replaces the audit of a file in {out}/. Its command brings that back with "
                "no training, and --out keeps both."
            )
        for path in Path(draft).iterdir():
            if private:
                path.chmod(0o600)
            path.replace(out / path.name)
