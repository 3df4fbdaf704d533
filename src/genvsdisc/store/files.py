"""Writing a file so that it is either whole or absent, and the digests of files."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def slug(hub_id: str) -> str:
    """The last part of a hub id, made safe for a file name."""
    return re.sub(r"[^\w.-]", "_", hub_id.rstrip("/").rpartition("/")[2], flags=re.ASCII)[:60]


def flush(path: Path) -> None:
    """Put the bytes on disk, so that a power cut after a rename leaves no empty file."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """A temporary path that becomes `path` in one rename, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        yield temporary
        if durable:
            flush(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
