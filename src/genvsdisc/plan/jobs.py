"""A job is what one process does: a frozen list of folders to build, all of one stage.

Workers read it and never the configuration, so editing that during a run is harmless.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from genvsdisc.plan.nodes import Node, fields
from genvsdisc.plan.specs import Execution, Frozen


class Order(Frozen):
    """One folder to build."""

    folder: str
    key: str
    kind: str  # the name of the spec's class
    version: int
    spec: dict[str, Any]
    upstream: dict[str, str]  # folders, by role

    @classmethod
    def of(cls, node: Node) -> "Order":
        return cls(
            folder=node.folder,
            key=node.key,
            kind=type(node.spec).__name__,
            version=node.spec.version,
            spec=fields(node.spec),
            upstream={role: parent.folder for role, parent in node.upstream.items()},
        )


class JobFile(Frozen):
    orders: tuple[Order, ...]
    execution: Execution
    commit: str | None
    resources: dict[str, int]

    @classmethod
    def read(cls, path: Path) -> "JobFile":
        return cls.model_validate_json(path.read_bytes())


@dataclass(eq=False)
class Job:
    name: str  # <stage>/<readable name>
    nodes: list[Node]
    seconds: float
    threads: int
    after: list["Job"]
