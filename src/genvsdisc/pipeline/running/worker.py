"""What a job runs: it builds each folder of its job file that the store lacks, and marks it."""

import logging
import pkgutil
import platform
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from genvsdisc import __version__
from genvsdisc.data.catalogue import OWN
from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.pipeline.running import gpus
from genvsdisc.store.folders import NOT_TRIED, Store, Task
from genvsdisc.store.specs.training import TrainSpec
from genvsdisc.system import as_typed, without_garbage_collection

log = logging.getLogger(__name__)

LIBRARIES = ("torch", "transformers", "tokenizers", "scikit-learn", "numpy", "pandas")
Runner = Callable[[Any, Task], dict[str, Any] | None]


def work(path: Path, output: Path) -> int:
    """Gives the exit status. `output`, the marker that Snakemake waits for, is written last."""
    job = JobFile.read(path)
    with gpus.one_of(job.gpus, Store(job.execution.results)):
        if job.resources.lanes > 1:
            status = gpus.side_by_side(partial(_work_through, path), job.resources.lanes)
        else:
            status = _work_through(path)
    if status == 0 and not job.only_wait:
        try:
            output.parent.mkdir(exist_ok=True)
            output.touch()
        except OSError as error:
            raise _unusable(output.parent, error) from None
    return status


def _work_through(path: Path, lane: int = 0) -> int:
    """A failure is logged and noted in the store, and the rest goes on."""
    job = JobFile.read(path)
    store, status = Store(job.execution.results), 0
    for order in _in_turn(job, lane, store):
        if failed := _failed_input(order, store):
            log.error("%s%s, which failed.", NOT_TRIED, failed)
            store.note_failure(order.folder, f"{NOT_TRIED}{failed}, which failed.")
            status |= not job.carries_on
            continue
        try:
            build(order, job, mark=order != job.orders[0])
        except Exception as error:
            expected = isinstance(error, UserError)
            reason = str(error) if expected else f"{type(error).__name__}: {error}"
            log.error("%s failed. %s", order.folder, reason, exc_info=not expected)
            store.note_failure(order.folder, f"{reason}\nLog: {as_typed(path.with_suffix('.log'))}")
            status = 1
    return status


def _in_turn(job: JobFile, lane: int, store: Store) -> Iterator[Order]:
    """Each model comes with its logits. One that another process is building is left for last.
    Just before those comes one that an earlier attempt began, in case it killed that attempt."""
    chains: dict[str, list[Order]] = {}
    for order in job.orders:
        chains.setdefault(order.upstream.get("model", order.folder), []).append(order)
    left = sorted(
        [*chains.values()][lane :: job.resources.lanes], key=lambda chain: _begun(chain, store)
    )
    while left:
        free = (chain for chain in left if not any(store.is_locked(o.folder) for o in chain))
        chain = next(free, left[0])
        left.remove(chain)
        yield from chain


def _begun(chain: list[Order], store: Store) -> bool:
    return any(store.scratch(order.folder).exists() for order in chain)


def _failed_input(order: Order, store: Store) -> str | None:
    if store.has(order.folder) and not order.again:
        return None
    return next((f for f in order.upstream.values() if store.failure(f) and not store.has(f)), None)


def build(order: Order, job: JobFile, *, mark: bool = True, runner: Runner | None = None) -> None:
    """A `runner` takes the place of the spec's own, for what only the caller has in memory."""
    store = Store(job.execution.results)
    try:
        with store.lock(order.folder):
            if job.only_wait:
                return
            if _is_built(order, store):
                log.info("Already stored: %s", order.folder)
            else:
                _build(order, job, store, runner)
            if mark:
                store.mark(order.folder)
    except Exception as error:
        # safetensors and tokenizers wrap the system's errors in their own.
        if not isinstance(error, OSError) and "(os error " not in str(error):
            raise
        raise _unusable(store.root, error) from None


def _unusable(folder: Path, error: Exception) -> UserError:
    return UserError(
        f"Cannot use the store in {folder}: {error}. Free some space or fix the permissions, "
        "then run the same command again. Finished work is kept."
    )


def _is_built(order: Order, store: Store) -> bool:
    if not store.has(order.folder):
        return False
    if not order.again:
        return True
    # Another process may have trained the model again since this run was planned.
    return order.folder.startswith("train/") and store.has_weights(order.folder)


def _is_own(order: Order) -> bool:
    """True for a user's own texts and all that is made from them, but for drawings, unless one
    quotes them."""
    if order.folder.startswith("draw/"):
        return bool(order.spec.get("show_text"))
    return order.folder.partition("/")[2].startswith(f"{OWN}-")


def _build(order: Order, job: JobFile, store: Store, runner: Runner | None) -> None:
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
        runner = runner or pkgutil.resolve_name(spec.runner)
    upstream = {role: store.open(folder) for role, folder in order.upstream.items()}
    started = time.monotonic()
    with store.writing(order.folder, private=job.execution.private and _is_own(order)) as output:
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
        awaited = {o.upstream.get("model") for o in job.orders if not store.has(o.folder)}
        for model in {str(path.relative_to(store.root)) for path in task.spent} - awaited:
            store.drop_weights(model)


@cache
def _versions() -> dict[str, str | None]:
    def installed(name: str) -> str | None:
        try:
            return version(name)
        except PackageNotFoundError:
            return None

    libraries = {name: installed(name) for name in LIBRARIES}
    return {"python": platform.python_version(), "genvsdisc": __version__, **libraries}
