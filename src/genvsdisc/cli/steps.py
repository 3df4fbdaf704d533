"""The commands that jobs run. They are no part of the public interface."""

import logging
import os
import pkgutil
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from genvsdisc.pipeline.running import publish as publishing
from genvsdisc.pipeline.running import worker
from genvsdisc.store.folders import Store


def _write_to(log: Path) -> None:
    """Snakemake deletes a job's log before each retry. So the log is only a link, and the file
    that it points to keeps the output of every attempt."""
    with suppress(OSError):  # on a file system without links, only the last attempt's is kept
        log.symlink_to(log.with_suffix(".txt").name)
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("genvsdisc").setLevel(logging.INFO)


def work(args: Namespace) -> int:
    """The job file lies beside the log. A result that was stored when the run was planned, or that
    shares another's job, has none: Snakemake only wants its marker."""
    _write_to(args.log)
    job = args.log.with_suffix(".json")
    if job.exists():
        return worker.work(job, args.output)
    folder = args.output.parent
    store = Store(folder.parent)
    store.open(folder.name)
    store.mark(folder.name)
    return 0


def publish(args: Namespace) -> int:
    publishing.publish(args.folder, args.files)
    return 0


def probe(args: Namespace) -> int:
    return int(pkgutil.resolve_name("genvsdisc.doctor.probe:run")(args))  # it loads torch
