"""What a job runs: it builds each folder of its job file that the store lacks, and marks it."""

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

from genvsdisc import __version__
from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.store.folders import Store, Task
from genvsdisc.store.specs.training import TrainSpec
from genvsdisc.system import without_garbage_collection

log = logging.getLogger(__name__)

LIBRARIES = ("torch", "transformers", "tokenizers", "scikit-learn", "numpy", "pandas")


def work(path: Path) -> int:
    """Gives the exit status. A failure is logged and noted in the store, and the rest goes on."""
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
            if job.only_wait:
                return
            if _is_built(order, store):
                log.info("Already stored: %s", order.folder)
            else:
                _build(order, job, store)
            store.mark(order.folder)
    except Exception as error:
        # safetensors and tokenizers wrap the system's errors in their own.
        if not isinstance(error, OSError) and "(os error " not in str(error):
            raise
        raise UserError(
            f"Cannot use the store in {store.root}: {error}. Free some space or fix the "
            "permissions, then run the same command again. Finished work is kept."
        ) from None


def _is_built(order: Order, store: Store) -> bool:
    if not store.has(order.folder):
        return False
    if not order.again:
        return True
    # Another process may have trained the model again since this run was planned.
    return order.folder.startswith("train/") and store.has_weights(order.folder)


def _build(order: Order, job: JobFile, store: Store) -> None:
    log.info("Building %s", order.folder)
    spec = order.load_spec()
    old_model = (
        isinstance(spec, TrainSpec) and spec.paradigm_version != PARADIGMS[spec.paradigm].version
    )
    if spec.version != order.version or old_model:
        raise UserError("genvsdisc was updated after this run began. Run the command again.")
    with (
        nullcontext()
        if spec.runner.partition(":")[0] in sys.modules
        else without_garbage_collection()
    ):
        runner = pkgutil.resolve_name(spec.runner)
    upstream = {role: store.open(folder) for role, folder in order.upstream.items()}
    started = time.monotonic()
    with store.writing(order.folder) as output:
        task = Task(upstream, output, store.scratch(order.folder), job.execution)
        details = runner(spec, task) or {}
        seconds = time.monotonic() - started
        record = {
            "stage": spec.stage,
            **order.model_dump(exclude={"folder", "module", "again"}, exclude_defaults=True),
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(seconds, 3),
            "device": details.pop("device", "cpu"),
            "commit": job.commit,
            "versions": _versions(),
            "details": details,
        }
        store.commit(order.folder, output, record, replace=spec.stage == "draw")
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

    libraries = {name: installed(name) for name in LIBRARIES}
    return {"python": platform.python_version(), "genvsdisc": __version__, **libraries}
