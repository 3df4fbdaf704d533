"""Messages for the person at the terminal. They go to stderr, as `--dag` needs stdout."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from genvsdisc.errors import UserError

CHATTER = ("Select jobs to execute", "Execute ", "Touching output", "Assuming unrestricted")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h" if seconds < 172_800 else f"{seconds / 86_400:,.0f} days"


@contextmanager
def refusing() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except UserError as error:
        say(f"Error: {error}")
        raise SystemExit(2) from None


def hush_snakemake() -> None:
    """Drop the lines that Snakemake prints for every job, even when told to be quiet."""
    logger = logging.getLogger("snakemake.logging")
    logger.addFilter(lambda record: not str(record.msg).startswith(CHATTER))
