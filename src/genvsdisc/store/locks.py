"""Locks between processes, which need no clearing up after their holder has died.

The kernel drops a `flock` with its holder. Where the file system has no `flock`, a lease stands in:
a file that its holder touches again and again, and that another may take once that has stopped.
"""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
from filelock import BaseFileLock, FileLock, Timeout

NO_FLOCK = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
LEASE_SECONDS = 120  # longer than the minute for which NFS may show a file's old date
LEASE_SUFFIX = ".lease"


def _try(lock: BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True


def try_lock(path: str) -> tuple[BaseFileLock, bool]:
    """The kind of lock that works here, and whether it has been acquired."""
    lock: BaseFileLock = FileLock(path, fallback_to_soft=False)
    try:
        return lock, _try(lock)
    except OSError as error:
        if error.errno not in NO_FLOCK:
            raise
    lock = filelock.SoftFileLease(
        path + LEASE_SUFFIX, lease_duration=LEASE_SECONDS, heartbeat_interval=LEASE_SECONDS / 12
    )
    return lock, _try(lock)


@contextmanager
def holding(path: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[BaseFileLock]:
    lock, acquired = try_lock(path)
    if not acquired:
        on_wait()
        lock.acquire(poll_interval=0.5)
    try:
        yield lock
    finally:
        lock.release()


def is_held(path: str, *, if_unknown: bool = False) -> bool:
    """True while a living process holds it."""
    lease = Path(path + LEASE_SUFFIX)
    if not (Path(path).exists() or lease.exists()):
        return False
    try:
        lock, acquired = try_lock(path)
    except PermissionError:  # someone else's store
        return if_unknown
    if acquired:
        lock.release()
    elif isinstance(lock, filelock.SoftFileLease):  # its holder may have died on another machine
        with suppress(FileNotFoundError):
            return time.time() - lease.stat().st_mtime < LEASE_SECONDS
        return False
    return not acquired
