"""Keys, and the nodes of the graph of results.

A node stands for one folder of the store. Its key is a hash of its stage, its spec and the keys of
the nodes that it is computed from, which are its upstream nodes.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from genvsdisc.store.specs.base import Spec

CANONICAL_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)


def digest(value: Any) -> str:
    """64 bits of SHA-256 over canonical JSON."""
    return hashlib.sha256(CANONICAL_JSON.encode(value).encode()).hexdigest()[:16]


def fields(spec: Spec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_defaults=True)


def key_of(spec: Spec, upstream: dict[str, str]) -> str:
    return digest([spec.stage, spec.version, fields(spec), upstream])


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    spec: Spec
    name: str  # for people; it must follow from the spec and the upstream nodes alone
    upstream: Mapping[str, "Node"]
    key: str
    depth: int  # the length of the longest chain of nodes upstream of it

    @classmethod
    def of(cls, spec: Spec, name: str, /, **upstream: "Node") -> "Node":
        key = key_of(spec, {role: node.key for role, node in upstream.items()})
        depth = max((node.depth + 1 for node in upstream.values()), default=0)
        return cls(spec, name, upstream, key, depth)

    @property
    def folder(self) -> str:
        """Its path within the store."""
        return f"{self.spec.stage}/{self.name}-{self.key}"


def walk(roots: Iterable[Node], stop: Callable[[Node], bool] = lambda node: False) -> list[Node]:
    """Each node once, after its upstream nodes. The walk does not enter a node where `stop` holds,
    so that node is left out, and so is whatever only it leads to."""
    found: dict[str, Node | None] = {}

    def visit(node: Node) -> None:
        if node.key in found:
            return
        if stop(node):
            found[node.key] = None
            return
        for parent in node.upstream.values():
            visit(parent)
        found[node.key] = node

    for root in roots:
        visit(root)
    return [node for node in found.values() if node is not None]
