"""The plans of the runs that are using the store now, so that `gc` spares them.

.runs/<run>.txt   the folders that the run needs, while its controller holds <run>.lock
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from genvsdisc.store import locks
from genvsdisc.store.files import replacing


@contextmanager
def registered(store: Path, run: str, folders: Iterable[str]) -> Iterator[None]:
    plan = store / ".runs" / f"{run}.txt"
    with ExitStack() as stack:
        with suppress(OSError):  # the store may be read-only; if it is full, a job will say so
            plan.parent.mkdir(parents=True, exist_ok=True)
            stack.callback(_remove, plan)
            stack.enter_context(locks.holding(str(plan.with_suffix(".lock"))))
            with replacing(plan, durable=False) as path:
                path.write_text("\n".join(folders), "utf-8")
        yield


def _remove(plan: Path) -> None:
    for path in (plan, plan.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()


def needed_by_live_runs(store: Path) -> set[str]:
    needed: set[str] = set()
    for plan in store.glob(".runs/*.txt"):
        if locks.is_held(str(plan.with_suffix(".lock")), if_unknown=True):
            with suppress(FileNotFoundError):  # it has just ended
                needed.update(plan.read_text("utf-8").splitlines())
        else:
            _remove(plan)  # its controller was killed
    return needed
