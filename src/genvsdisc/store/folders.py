"""The folders of the content-addressed store. Files are its only state.

<stage>/<name>-<key>/            finished, if it has a manifest that its files agree with
<stage>/<name>-<key>/done        an empty marker for Snakemake, which may delete it at any time
.work/<stage>/<name>-<key>/      unfinished: checkpoint, progress, output being written
.damaged/<stage>/<name>-<key>-*  a damaged folder that was set aside, to be inspected
.runs/                           see `runs`
"""

import json
import logging
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from genvsdisc.errors import UserError
from genvsdisc.store import locks
from genvsdisc.store.files import flush, replacing, sha256
from genvsdisc.store.specs.execution import Execution

log = logging.getLogger(__name__)

FORMAT = 1
STAGES = (
    *("prepare", "rewrite", "tokenize", "fetch", "tune", "train", "extract", "attack"),
    *("evaluate", "simulate", "measure", "aggregate", "draw"),
)
KEYED = re.compile(r".+-[0-9a-f]{16}(-[0-9a-f]{8})?")
FILE = re.compile(r"\w[\w.-]{0,200}")
MANIFEST = "manifest.json"
MARKER = "done"
PROGRESS = "progress"
FAILURE = "failure"
WEIGHTS = "weights.safetensors"
SERVED, CALIBRATION = "served.parquet", "calibration.json"  # beside an audited model's logits
UNSEEN = "unseen.parquet"  # there too: further rows' predictions, by a model that never saw them
NOT_TRIED = "Not tried: it needs "  # begins the note of a folder whose input has failed
DROPPED = "weights.dropped"  # an empty file that stands in for them


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """A manifest lists a folder's files and says how it was made. None if it cannot be read."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        return None
    except PermissionError:
        raise UserError(
            f"{folder} is private to another user. Ask them to share it with chmod -R go+rX, or "
            "use another store with results=DIR."
        ) from None
    if not (isinstance(manifest, dict) and isinstance(manifest.get("format"), int)):
        return None
    if manifest["format"] != FORMAT:
        raise UserError(
            f"{folder} has store format {manifest['format']}, and this version of genvsdisc reads "
            f"format {FORMAT}. Update genvsdisc, or use another store with results=DIR."
        )
    return manifest if _is_well_formed(manifest) else None


def _is_well_formed(manifest: dict[str, Any]) -> bool:
    files, upstream = manifest.get("files"), manifest.get("upstream", {})
    mappings = (files, upstream, manifest.get("spec", {}), manifest.get("details", {}))
    return (
        all(isinstance(value, dict) for value in mappings)
        and all(isinstance(folder, str) for folder in upstream.values())
        and bool(files)
        and all(
            isinstance(about, dict) and {"bytes", "sha256"} <= about.keys() and FILE.fullmatch(name)
            for name, about in manifest["files"].items()
        )
    )


def manifest_of(folder: Path) -> dict[str, Any]:
    """Of a folder that is known to be whole."""
    manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
    return manifest


@dataclass(frozen=True)
class Task:
    """What a stage's runner is given, beside its spec."""

    upstream: dict[str, Path]  # finished and verified folders, by role
    output: Path  # empty; becomes the stored folder
    scratch: Path  # outlives a crash, and is removed on success
    execution: Execution
    spent: list[Path] = field(default_factory=list)  # models whose weights it has finished with

    def report(self, share_done: float) -> None:
        with replacing(self.scratch / PROGRESS, durable=False) as path:
            path.write_text(f"{share_done:.4f}")


@dataclass(frozen=True)
class Store:
    root: Path

    @cached_property
    def spelling(self) -> str:
        """The root as Snakemake spells a path, since it matches targets with outputs as text."""
        path = os.path.normpath(self.root)
        if os.path.realpath(path) != os.path.realpath(self.root):  # it has .. after a link
            path = os.path.realpath(self.root)
        return path if self.root.is_absolute() else os.path.relpath(path)

    def marker(self, folder: str) -> str:
        return f"{self.spelling}/{folder}/{MARKER}"

    def mark(self, folder: str) -> None:
        """Only for a folder that is whole."""
        if not (self.root / folder / MARKER).exists():
            (self.root / folder / MARKER).touch()

    def is_placeholder(self, folder: str) -> bool:
        """Snakemake makes a job's folder, empty, before the job starts."""
        path = self.root / folder
        return path.is_dir() and all(entry.name == MARKER for entry in path.iterdir())

    def has(self, folder: str) -> bool:
        """Compares sizes only, which catches an interrupted copy. `damage` reads every byte."""
        # Planning asks this of many folders that are absent, and a `Path` is slow to make.
        return os.path.isdir(f"{self.root}/{folder}") and not self.damage(folder, thorough=False)

    def damage(self, folder: str, *, thorough: bool = True) -> str | None:
        """What is wrong with the folder, or None if it is whole."""
        path = self.root / folder
        manifest = read_manifest(path)
        if manifest is None:
            return f"{MANIFEST} is missing or unreadable"
        for name, expected in manifest["files"].items():
            if name == WEIGHTS and (path / DROPPED).exists():
                continue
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
        """The folder's path, after checking every byte against its manifest."""
        path = self.root / folder
        if not path.exists() or self.is_placeholder(folder):
            raise UserError(f"{path} has gone. Run the same command again to rebuild it.")
        if problem := self.damage(folder):
            raise UserError(
                f"{path} is damaged: {problem}. Restore it from a copy, or run "
                "`genvsdisc verify --repair` and then the same command again to rebuild it."
            )
        return path

    def has_weights(self, folder: str) -> bool:
        """False if a stored model's weights were dropped, unless a merge has brought them back."""
        path = self.root / folder
        if not (path / DROPPED).exists():
            return True
        manifest, weights = read_manifest(path), path / WEIGHTS
        assert manifest is not None
        return weights.exists() and sha256(weights) == manifest["files"][WEIGHTS]["sha256"]

    def drop_weights(self, folder: str) -> None:
        (self.root / folder / DROPPED).touch()
        (self.root / folder / WEIGHTS).unlink(missing_ok=True)

    def listed(self, area: str = ".") -> set[str]:
        """The folders in the store, or in its `.work` or `.damaged` area, whole or not. Those that
        are private to another user are left out."""
        found = set()
        for stage in STAGES:
            with suppress(FileNotFoundError, NotADirectoryError):
                names = os.listdir(self.root / area / stage)
                found |= {f"{stage}/{name}" for name in names if KEYED.fullmatch(name)}
        return {folder for folder in found if os.access(f"{self.root}/{area}/{folder}", os.R_OK)}

    def filled(self) -> set[str]:
        """The folders in the store that hold something, whole or not."""
        return {folder for folder in self.listed() if not self.is_placeholder(folder)}

    def scratch(self, folder: str) -> Path:
        return self.root / ".work" / folder

    def note_failure(self, folder: str, message: str) -> None:
        with suppress(OSError), replacing(self.scratch(folder) / FAILURE, durable=False) as path:
            path.write_text(message, "utf-8")

    def failure(self, folder: str) -> str | None:
        """Why the last attempt to build it failed. None once another attempt begins."""
        try:
            return (self.scratch(folder) / FAILURE).read_text("utf-8")
        except OSError:
            return None

    def _lock_path(self, folder: str) -> str:
        return f"{self.root}/.work/{folder}.lock"

    def is_locked(self, folder: str) -> bool:
        """True while a living process is building it."""
        return locks.is_held(self._lock_path(folder))

    def being_built(self) -> set[str]:
        """The folders for which `is_locked` is true, found with one listing for each stage."""
        locked = self.root.glob(".work/*/*.lock*")
        names = {f"{path.parent.name}/{path.name.rpartition('.lock')[0]}" for path in locked}
        return set(filter(self.is_locked, names))

    def share_done(self, folder: str) -> float:
        """How far the work on an unfinished folder has come, from 0 to 1."""
        try:
            return float((self.scratch(folder) / PROGRESS).read_text())
        except (OSError, ValueError):
            return 0.0

    @contextmanager
    def lock(self, folder: str) -> Iterator[None]:
        path = Path(self._lock_path(folder))
        path.parent.mkdir(parents=True, exist_ok=True)
        waiting = partial(log.info, "Waiting for another process that is building %s", folder)
        with locks.holding(str(path), waiting):
            try:
                yield
            finally:
                # Safe once the folder is whole: whoever gets the lock next finds nothing to do.
                if self.has(folder):
                    path.unlink(missing_ok=True)

    @contextmanager
    def writing(self, folder: str, *, private: bool = False) -> Iterator[Path]:
        """An empty folder to write into. It is this process's own, so that even where the file
        system's locks do not reach across machines, two writers never mix their files. If
        `private`, only its owner can open it, or its checkpoints."""
        output = self.scratch(folder) / f"output-{uuid.uuid4().hex[:8]}"
        output.mkdir(0o700 if private else 0o777, parents=True)
        if private:
            with suppress(PermissionError):  # some file systems have no modes
                self.scratch(folder).chmod(0o700)
        (self.scratch(folder) / FAILURE).unlink(missing_ok=True)
        try:
            yield output
        finally:
            shutil.rmtree(output, ignore_errors=True)

    def commit(
        self, folder: str, output: Path, record: dict[str, Any], *, replace: bool = False
    ) -> None:
        """Adds the manifest, and stores the folder with one rename. If a whole one is stored
        already, that one is kept, unless `replace`."""
        target, files = self.root / folder, {}
        mode = output.stat().st_mode & 0o666  # by the umask, which safetensors would ignore
        for path in sorted(output.iterdir()):
            with suppress(PermissionError):  # some file systems have no modes
                path.chmod(mode)
            flush(path)
            files[path.name] = {"bytes": path.stat().st_size, "sha256": sha256(path)}
        with replacing(output / MANIFEST) as path:
            path.write_text(json.dumps({"format": FORMAT, **record, "files": files}, indent=1))
            with suppress(PermissionError):
                path.chmod(mode)
        target.parent.mkdir(exist_ok=True)
        if replace and self.has(folder):
            target.rename(self.scratch(folder) / f"replaced-{uuid.uuid4().hex[:8]}")
        if not (self.has(folder) and self.has_weights(folder)):
            if self.is_placeholder(folder):
                (target / MARKER).unlink(missing_ok=True)  # the rename replaces an empty folder
            elif target.exists():
                self.set_aside(folder)
            output.rename(target)
        shutil.rmtree(self.scratch(folder), ignore_errors=True)

    def set_aside(self, folder: str) -> Path:
        aside = self.root / ".damaged" / f"{folder}-{uuid.uuid4().hex[:8]}"
        aside.parent.mkdir(parents=True, exist_ok=True)
        return (self.root / folder).rename(aside)
