"""The content-addressed store. Files are its only state.

<stage>/<name>-<key>/            finished: complete, with its manifest, and never changed
.work/<stage>/<name>-<key>/      unfinished: checkpoint, progress, output being written
.damaged/<stage>/<name>-<key>-*  what stood in the way of a rebuild; kept for inspection
"""

import json
import logging
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from genvsdisc.errors import UserError
from genvsdisc.plan.files import flush, replacing, sha256
from genvsdisc.plan.specs import Execution

log = logging.getLogger(__name__)

FORMAT = 1
MANIFEST = "manifest.json"
PROGRESS = "progress"


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None if it is absent or unreadable."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(manifest, dict) or not {"format", "files"} <= manifest.keys():
        return None
    if manifest["format"] != FORMAT:
        raise UserError(
            f"{folder} has store format {manifest['format']}, and this version of genvsdisc reads "
            f"format {FORMAT}. Update genvsdisc, or use another store with results=DIR."
        )
    return manifest


def stored_spec(folder: Path) -> dict[str, Any]:
    spec: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())["spec"]
    return spec


@dataclass(frozen=True)
class Task:
    """What a stage's runner is given, beside its spec."""

    upstream: dict[str, Path]  # finished and verified folders, by role
    output: Path  # empty; becomes the stored folder
    scratch: Path  # outlives a crash, and is removed on success
    execution: Execution

    def report(self, share_done: float) -> None:
        with replacing(self.scratch / PROGRESS, durable=False) as path:
            path.write_text(f"{share_done:.4f}")


@dataclass(frozen=True)
class Store:
    root: Path

    def has(self, folder: str) -> bool:
        """Quick: sizes catch a copy that was cut short. `damage` reads every byte."""
        return not self.damage(folder, thorough=False)

    def damage(self, folder: str, *, thorough: bool = True) -> str | None:
        path = self.root / folder
        manifest = read_manifest(path)
        if manifest is None:
            return f"{MANIFEST} is missing or unreadable"
        for name, expected in manifest["files"].items():
            try:
                size = (path / name).stat().st_size
            except FileNotFoundError:
                return f"{name} is missing"
            if size != expected["bytes"] or (
                thorough and sha256(path / name) != expected["sha256"]
            ):
                return f"{name} differs from its manifest"
        return None

    def open(self, folder: str) -> Path:
        """The folder, once its files are seen to be those that were stored."""
        path = self.root / folder
        if not path.exists():
            raise UserError(f"{path} has gone. Run the same command again to rebuild it.")
        if problem := self.damage(folder):
            raise UserError(
                f"{path} is damaged: {problem}. Restore it from a copy, or delete the folder and "
                "run the same command again to rebuild it."
            )
        return path

    def scratch(self, folder: str) -> Path:
        return self.root / ".work" / folder

    def share_done(self, folder: str) -> float:
        """What an unfinished folder's runner last reported."""
        try:
            return float((self.scratch(folder) / PROGRESS).read_text())
        except (OSError, ValueError):
            return 0.0

    @contextmanager
    def lock(self, folder: str) -> Iterator[None]:
        """The kernel drops the lock when its holder dies, so `kill -9` leaves nothing to undo."""
        path = self.root / ".work" / f"{folder}.lock"
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for another process that is building %s", folder)
            lock.acquire(poll_interval=0.5)
        try:
            yield
        finally:
            # Safe once the folder is whole: whoever gets the lock next finds nothing to do.
            if self.has(folder):
                path.unlink(missing_ok=True)
            lock.release()

    def begin(self, folder: str) -> Path:
        """An empty folder to write into. Hold the lock."""
        output = self.scratch(folder) / "output"
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir(parents=True)
        return output

    def commit(self, folder: str, record: dict[str, Any]) -> None:
        """Add the manifest and rename once. Hold the lock."""
        output, target = self.scratch(folder) / "output", self.root / folder
        files = {}
        for path in sorted(output.iterdir()):
            flush(path)
            files[path.name] = {"bytes": path.stat().st_size, "sha256": sha256(path)}
        with replacing(output / MANIFEST) as path:
            path.write_text(json.dumps({"format": FORMAT, **record, "files": files}, indent=1))
        target.parent.mkdir(exist_ok=True)
        if target.exists():
            self.set_aside(folder)
        output.rename(target)
        shutil.rmtree(self.scratch(folder), ignore_errors=True)

    def set_aside(self, folder: str) -> Path:
        aside = self.root / ".damaged" / f"{folder}-{uuid.uuid4().hex[:8]}"
        aside.parent.mkdir(parents=True, exist_ok=True)
        return (self.root / folder).rename(aside)
