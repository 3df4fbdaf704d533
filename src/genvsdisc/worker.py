"""Runs one job file: builds each of its folders that the store lacks."""

import logging
import pkgutil
import platform
import time
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from genvsdisc.errors import UserError
from genvsdisc.plan.files import replacing
from genvsdisc.plan.jobs import JobFile, Order
from genvsdisc.plan.paradigms import PARADIGMS
from genvsdisc.plan.specs import SPECS, TrainSpec
from genvsdisc.plan.store import Store, Task

log = logging.getLogger(__name__)

LIBRARIES = ("genvsdisc", "torch", "transformers", "tokenizers", "scikit-learn", "numpy", "pandas")


def work(path: Path) -> int:
    """The exit status. A failure is logged and noted beside the job file; the rest goes on."""
    job = JobFile.read(path)
    note = path.with_suffix(".failed")
    note.unlink(missing_ok=True)
    failures = []
    for order in job.orders:
        try:
            build(order, job)
        except UserError as error:
            log.error("%s failed. %s", order.folder, error)
            failures.append(f"{order.folder}: {error}")
        except Exception as error:
            log.exception("%s failed.", order.folder)
            failures.append(f"{order.folder}: {type(error).__name__}: {error}")
    if failures:
        with replacing(note, durable=False) as temporary:
            temporary.write_text("\n".join(failures), "utf-8")
    return 1 if failures else 0


def build(order: Order, job: JobFile) -> None:
    store = Store(job.execution.results)
    try:
        with store.lock(order.folder):
            if store.has(order.folder):
                log.info("Already stored: %s", order.folder)
            else:
                _build(order, job, store)
    except OSError as error:
        raise UserError(
            f"Cannot use {error.filename or store.root}: {error.strerror or error}. Free some "
            "space or fix the permissions, then run the same command again. Finished work is kept."
        ) from None


def _build(order: Order, job: JobFile, store: Store) -> None:
    log.info("Building %s", order.folder)
    spec = SPECS[order.kind](**order.spec)
    old_model = (
        isinstance(spec, TrainSpec) and spec.paradigm_version != PARADIGMS[spec.paradigm].version
    )
    if spec.version != order.version or old_model:
        raise UserError("genvsdisc was updated after this run began. Run the command again.")
    runner = pkgutil.resolve_name(spec.runner)
    upstream = {role: store.open(folder) for role, folder in order.upstream.items()}
    started = time.monotonic()
    task = Task(upstream, store.begin(order.folder), store.scratch(order.folder), job.execution)
    details = runner(spec, task) or {}
    seconds = time.monotonic() - started
    record = {
        "stage": spec.stage,
        **order.model_dump(exclude={"folder"}),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 3),
        "device": details.pop("device", "cpu"),
        "commit": job.commit,
        "versions": _versions(),
        "details": details,
    }
    store.commit(order.folder, record)
    log.info("Stored %s after %.1f s", order.folder, seconds)


@cache
def _versions() -> dict[str, str | None]:
    def installed(name: str) -> str | None:
        try:
            return version(name)
        except PackageNotFoundError:
            return None

    return {"python": platform.python_version(), **{name: installed(name) for name in LIBRARIES}}
