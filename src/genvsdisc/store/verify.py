"""Checks every stored byte against its manifest."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from genvsdisc.store.folders import Store


def find_damage(store: Store, folders: Sequence[str]) -> dict[str, str]:
    """What is wrong with each damaged one of these folders."""
    with ThreadPoolExecutor(4) as pool:  # hashing releases the interpreter lock
        problems = zip(folders, pool.map(store.damage, folders), strict=True)
        return {folder: problem for folder, problem in problems if problem}


def set_aside_damaged(store: Store, folders: Iterable[str]) -> None:
    """The next run that needs one of them then builds it again."""
    for folder in folders:
        with store.lock(folder):
            if store.damage(folder):  # a worker may have rebuilt it meanwhile
                store.set_aside(folder)
