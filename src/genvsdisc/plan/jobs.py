"""A job is what one process does: a frozen list of folders to build, all of one stage.

Workers read it and never the configuration, so editing that during a run is harmless.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from genvsdisc.plan import report, shortcut, specs, studies
from genvsdisc.plan.nodes import Node, fields
from genvsdisc.plan.specs import Execution, Frozen, Spec


class Order(Frozen):
    """One folder to build."""

    folder: str
    key: str
    kind: str  # the name of the spec's class
    version: int
    spec: dict[str, Any]
    upstream: dict[str, str]  # folders, by role
    again: bool = False  # the model is stored, but its weights were dropped

    @classmethod
    def of(cls, node: Node, *, again: bool = False) -> "Order":
        return cls(
            folder=node.folder,
            key=node.key,
            kind=type(node.spec).__name__,
            version=node.spec.version,
            spec=fields(node.spec),
            upstream={role: parent.folder for role, parent in node.upstream.items()},
            again=again,
        )

    def thaw(self) -> Spec:
        modules = (specs, studies, shortcut, report)
        kind: type[Spec] = next(vars(m)[self.kind] for m in modules if self.kind in vars(m))
        return kind(**self.spec)


class Needs(Frozen):
    """What a job asks of the scheduler, at its first attempt."""

    threads: int = 1
    seconds: float = 0
    mem_mb: int = 2000
    gpu: int = 0
    priority: int = 0


class JobFile(Frozen):
    orders: tuple[Order, ...]
    execution: Execution
    commit: str | None = None
    needs: Needs = Needs()
    only_wait: bool = False  # for the process that is building these, and build nothing

    @classmethod
    def read(cls, path: Path) -> "JobFile":
        return cls.model_validate_json(path.read_bytes())


@dataclass(eq=False, slots=True)
class Job:
    name: str  # <rule>/<readable name>
    nodes: list[Node]
    needs: Needs
    after: list["Job"]
