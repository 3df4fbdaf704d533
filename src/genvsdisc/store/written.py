"""Decides which files outside the store a command may replace or delete: only those that genvsdisc
wrote, and that nobody has changed since.

<folder>/.genvsdisc/<name>.sha256   the digests that genvsdisc has last given <folder>/<name>
"""

import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from genvsdisc.errors import UserError, listed
from genvsdisc.store.files import replacing, sha256
from genvsdisc.store.folders import Store, read_manifest

OURS = ".genvsdisc"  # all that a folder of this name holds is ours
# Its input ends when its parent does, even by kill -9.
SWEEPER = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


def _record(path: Path) -> Path:
    return path.parent / OURS / f"{path.name}.sha256"


def _digest(path: Path) -> str | None:
    """None for what we never write, such as a link or a folder."""
    return sha256(path) if path.is_file() and not path.is_symlink() else None


def is_ours(path: Path) -> bool:
    return _record(path).is_file() and _digest(path) in _record(path).read_text().split()


def _drawn_in(store: Store) -> set[str]:
    folders = (store.root / folder for folder in store.listed() if folder.startswith("draw/"))
    manifests = filter(None, map(read_manifest, folders))
    return {about["sha256"] for manifest in manifests for about in manifest["files"].values()}


def _require_no_file_above(path: Path, remedy: str) -> None:
    nearest = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not nearest.is_dir():
        raise UserError(f"{os.path.relpath(nearest)} is in the way, and is no folder. {remedy}")


def require_replaceable(
    paths: Iterable[Path], remedy: str, inputs: Collection[Path] = (), store: Store | None = None
) -> None:
    """Call it before any work. A copy of a drawing in the `store` is ours too, but a file that the
    command reads is never replaced."""
    foreign = []
    for path in paths:
        _require_no_file_above(path, remedy)
        if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
            raise UserError(f"This would replace its own input, {path}. {remedy}")
        if os.path.lexists(path) and not is_ours(path):
            foreign.append(path)
    drawn = _drawn_in(store) if foreign and store else set()
    if names := [str(path) for path in foreign if _digest(path) not in drawn]:
        raise UserError(
            f"This would replace {listed(names, 4)}, which genvsdisc did not write, or "
            f"which changed since. Nothing was touched. {remedy}"
        )


def copy(source: Path, path: Path, *, private: bool) -> None:
    """To a path that `require_replaceable` has passed. The record comes first and has both the old
    and the new digest, so the file is ours wherever a crash may fall."""
    with replacing(_record(path), durable=False) as record:
        record.write_text("\n".join(filter(None, [_digest(path), sha256(source)])))
    with replacing(path, durable=False) as temporary:
        temporary.touch(0o600 if private else 0o666)
        shutil.copyfile(source, temporary)


def remove(path: Path) -> bool:
    """Returns whether the file was ours, and so is gone."""
    if not is_ours(path):
        return False
    path.unlink()
    _record(path).unlink()
    return True


@contextmanager
def draft_in(folder: Path, *, private: bool = True) -> Iterator[Path]:
    """A hidden folder that does not outlive the block, even if this process is killed."""
    draft = folder.absolute() / f"{OURS}-{uuid.uuid4().hex[:8]}"
    command = [sys.executable, "-I", "-S", "-c", SWEEPER, str(draft)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        draft.mkdir(0o700 if private else 0o777, parents=True)
        yield draft


def require_empty(folder: Path) -> None:
    _require_no_file_above(folder, "Name another place.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists, and is not an empty folder. Name another.")


@contextmanager
def new_folder(folder: Path, *, private: bool) -> Iterator[Path]:
    """A draft whose files become those of `folder`, which must be absent or empty."""
    require_empty(folder)
    folder = folder.resolve()
    # One that exists is filled and not replaced: it may be a mount, or someone's working folder.
    exists = folder.exists()
    with draft_in(folder if exists else folder.parent, private=private) as draft:
        yield draft
        for path in draft.rglob("*"):
            path.chmod(draft.stat().st_mode & (0o777 if path.is_dir() else 0o666))
        if not exists:
            draft.rename(folder)
            return
        moves = {path: folder / path.name for path in draft.iterdir()}
        require_replaceable(moves.values(), "Name another folder.")
        for path, target in moves.items():
            path.rename(target)
