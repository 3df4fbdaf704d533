"""Sharing out GPUs: one of a workstation's for each job, and one among a job's small models."""

import logging
import os
import platform
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from multiprocessing import get_context

from genvsdisc.store import locks
from genvsdisc.store.folders import Store

log = logging.getLogger(__name__)


@contextmanager
def one_of(devices: Sequence[str], store: Store) -> Iterator[None]:
    """Hides all but one GPU, which no other job on this store is using. Torch must load later."""
    if not devices:
        yield
        return
    folder = store.root / ".work" / "gpus"
    folder.mkdir(parents=True, exist_ok=True)
    for index, device in cycle(enumerate(devices)):
        lock, acquired = locks.try_lock(f"{folder}/{platform.node()}-{device.replace('/', '-')}")
        if acquired:
            break
        if index == len(devices) - 1:  # all are busy, as with a second run
            time.sleep(1)
    os.environ["CUDA_VISIBLE_DEVICES"] = device
    log.info("Using GPU %s", device)
    try:
        yield
    finally:
        lock.release()


def side_by_side(work: Callable[[int], int], lanes: int) -> int:
    """Runs `work(lane)` in a process for each lane. Gives 0 if they all do."""
    os.environ["OMP_NUM_THREADS"] = "1"
    # Neither torch nor CUDA has been loaded yet, so it is safe to fork.
    fork = get_context("fork")
    processes = [
        fork.Process(target=lambda lane: sys.exit(work(lane)), args=(lane,))
        for lane in range(lanes)
    ]
    for process in processes:
        process.start()

    def stop_all(*_: object) -> None:
        for process in processes:
            process.terminate()  # each writes its checkpoint, and this process waits for that

    signal.signal(signal.SIGTERM, stop_all)
    signal.signal(signal.SIGINT, stop_all)
    for process in processes:
        process.join()
    return int(any(process.exitcode for process in processes))
