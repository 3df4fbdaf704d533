"""Messages for the person at the terminal. They go to stderr, as `--dag` needs stdout."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from genvsdisc.errors import UserError


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h" if seconds < 172_800 else f"{seconds / 86_400:,.0f} days"


def size(count: float) -> str:
    """A number of bytes, for people."""
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if count >= scale:
            return f"{count / scale:,.1f} {unit}"
    return f"{count / 1e3:.0f} kB"


@contextmanager
def refusing() -> Iterator[None]:
    """Ends the program with a `UserError`'s message, which Snakemake would wrap in a traceback."""
    try:
        yield
    except UserError as error:
        say(f"Error: {error}")
        raise SystemExit(2) from None
