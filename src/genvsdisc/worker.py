"""Runs one job file: builds each of its folders that the store lacks."""

import logging
import pkgutil
import platform
import sys
import time
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from genvsdisc.errors import UserError
from genvsdisc.plan.collector import uncollected
from genvsdisc.plan.jobs import JobFile, Order
from genvsdisc.plan.paradigms import PARADIGMS
from genvsdisc.plan.specs import TrainSpec
from genvsdisc.plan.store import Store, Task

log = logging.getLogger(__name__)

LIBRARIES = ("genvsdisc", "torch", "transformers", "tokenizers", "scikit-learn", "numpy", "pandas")


def work(path: Path) -> int:
    """The exit status. A failure is logged and noted in the store; the rest goes on."""
    job = JobFile.read(path)
    store, status = Store(job.execution.results), 0
    for order in job.orders:
        try:
            build(order, job)
        except Exception as error:
            expected = isinstance(error, UserError)
            reason = str(error) if expected else f"{type(error).__name__}: {error}"
            log.error("%s failed. %s", order.folder, reason, exc_info=not expected)
            store.note_failure(order.folder, f"{reason}\nLog: {path.with_suffix('.log')}")
            status = 1
    return status


def build(order: Order, job: JobFile) -> None:
    store = Store(job.execution.results)
    try:
        with store.lock(order.folder):
            if store.has(order.folder) and (not order.again or store.has_weights(order.folder)):
                log.info("Already stored: %s", order.folder)
            elif not job.only_wait:
                _build(order, job, store)
    except Exception as error:
        # safetensors and tokenizers wrap the system's errors in their own.
        if not isinstance(error, OSError) and "(os error " not in str(error):
            raise
        raise UserError(
            f"Cannot use the store in {store.root}: {error}. Free some space or fix the "
            "permissions, then run the same command again. Finished work is kept."
        ) from None


def _build(order: Order, job: JobFile, store: Store) -> None:
    log.info("Building %s", order.folder)
    spec = order.thaw()
    old_model = (
        isinstance(spec, TrainSpec) and spec.paradigm_version != PARADIGMS[spec.paradigm].version
    )
    if spec.version != order.version or old_model:
        raise UserError("genvsdisc was updated after this run began. Run the command again.")
    with nullcontext() if spec.runner.partition(":")[0] in sys.modules else uncollected():
        runner = pkgutil.resolve_name(spec.runner)
    upstream = {role: store.open(folder) for role, folder in order.upstream.items()}
    started = time.monotonic()
    with store.writing(order.folder) as output:
        task = Task(upstream, output, store.scratch(order.folder), job.execution)
        details = runner(spec, task) or {}
        seconds = time.monotonic() - started
        record = {
            "stage": spec.stage,
            **order.model_dump(exclude={"folder", "again"}),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(seconds, 3),
            "device": details.pop("device", "cpu"),
            "commit": job.commit,
            "versions": _versions(),
            "details": details,
        }
        store.commit(order.folder, output, record)
    log.info("Stored %s after %.1f s", order.folder, seconds)
    if not job.execution.keep_weights:
        for model in task.spent:
            store.drop_weights(str(model.relative_to(store.root)))


@cache
def _versions() -> dict[str, str | None]:
    def installed(name: str) -> str | None:
        try:
            return version(name)
        except PackageNotFoundError:
            return None

    return {"python": platform.python_version(), **{name: installed(name) for name in LIBRARIES}}
