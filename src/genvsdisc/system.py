"""This process and the machine that it runs on: paths, signals, garbage, the processor."""

import atexit
import gc
import os
import platform
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The folder in which the user typed the command, if its workflow runs in another.
TYPED_IN = "GENVSDISC_TYPED_IN"


def as_typed(path: str | Path) -> str:
    """The path, as the user would write it."""
    start = os.environ.get(TYPED_IN) or Path.cwd()
    whole = Path(path).absolute()
    return str(whole.relative_to(start) if whole.is_relative_to(start) else whole)


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collects SIGTERM and Ctrl-C in a list, so that the block can save its work and then stop."""
    received: list[int] = []
    numbers = (signal.SIGTERM, signal.SIGINT)
    previous = [signal.signal(n, lambda number, _: received.append(number)) for n in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """For imports and plans, whose many objects live until the process ends. Searching those for
    garbage, as they are made and again at exit, would take a quarter of a job's start-up."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def collect_garbage_seldom() -> None:
    """For a process that plans. Snakemake's graph of 15,000 jobs is then built a sixth faster."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # else the whole graph would be searched once more at exit


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.machine()


def job_threads() -> int:
    """Snakemake sets OMP_NUM_THREADS for each job. Outside a job, every core may be used."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(given)) if given.isdecimal() else os.cpu_count() or 1
