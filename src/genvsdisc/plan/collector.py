"""Modules and plans are many objects that live until the end. Searching them for garbage, as
they are made and again at exit, takes a quarter of a job's start-up."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
