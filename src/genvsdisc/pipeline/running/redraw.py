"""Whether a stored figure, table or page was drawn by other code than today's.

The key of a drawing covers its data and settings. Its manifest adds a digest of the code that drew
it, and it is drawn again, under the same key, when that differs.
"""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import genvsdisc
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.store.files import sha256
from genvsdisc.store.folders import Store, read_manifest
from genvsdisc.store.keys import Node, digest
from genvsdisc.store.specs.results import DrawSpec

PACKAGE = Path(genvsdisc.__file__).parent


def code_digest(node: Node) -> str | None:
    """None for a node that is no drawing."""
    if node.spec.stage != "draw":
        return None
    if isinstance(node.spec, DrawSpec):
        return _digest_of_drawer(ARTEFACTS[node.spec.artefact].drawer)
    return _digest_of_package()  # a page shows drawings, claims and advice from all over it


def drawn_by_other_code(node: Node, store: Store) -> bool:
    manifest = read_manifest(store.root / node.folder) or {}
    return manifest.get("code") != code_digest(node)


@cache
def _digest_of_drawer(drawer: str) -> str:
    """Of its module, of the code that saves a drawing, and of all of ours that they import."""
    pending = [f"genvsdisc.papers.{drawer.partition(':')[0]}", "genvsdisc.plotting.save"]
    found: dict[str, str] = {}
    while pending:
        if (name := pending.pop()) not in found and (module := _module(name)):
            found[name], imports = module
            pending += imports
    # The stage's own module imports every paper, so its imports are not followed.
    return digest([drawer, found, sha256(PACKAGE / "papers/draw.py")])


@cache
def _module(name: str) -> tuple[str, list[str]] | None:
    """Its digest, and the names that it imports. None if the name is no module of ours."""
    top, *parts = name.split(".")
    stem = PACKAGE.joinpath(*parts)
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        if top == PACKAGE.name and path.is_file():
            return sha256(path), list(_imports(path))
    return None


def _imports(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # the job that imports it will say where
        return
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            folder = path.relative_to(PACKAGE.parent).parts[: -statement.level]  # () if absolute
            module = ".".join(filter(None, (*folder, statement.module)))
            yield module
            yield from (f"{module}.{alias.name}" for alias in statement.names)


@cache
def _digest_of_package() -> str:
    paths = (path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html", ".csv"))
    return digest({path.relative_to(PACKAGE).as_posix(): sha256(path) for path in paths})
