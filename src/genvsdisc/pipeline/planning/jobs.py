"""A job is what one process does: it builds one or more folders of the store. They are all of one
stage, except that a job which trains a model also scores it.

The controller writes each job to a file before the run starts. Workers read that file and never
the configuration, so editing the configuration during a run does no harm.
"""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from genvsdisc.store.keys import Node, fields
from genvsdisc.store.specs.base import Frozen, Spec
from genvsdisc.store.specs.execution import Execution


class Order(Frozen):
    """One folder to build."""

    folder: str
    key: str
    module: str  # where the class of its spec is defined
    kind: str  # the name of that class
    version: int
    spec: dict[str, Any]
    upstream: dict[str, str]  # folders, by role
    # It is stored, and is to be built again: a model whose weights were dropped, or a drawing.
    again: bool = False
    code: str | None = None  # for a drawing: the digest of the code that draws it

    @classmethod
    def of(cls, node: Node, *, again: bool = False, code: str | None = None) -> "Order":
        return cls(
            folder=node.folder,
            key=node.key,
            module=type(node.spec).__module__,
            kind=type(node.spec).__name__,
            version=node.spec.version,
            spec=fields(node.spec),
            upstream={role: parent.folder for role, parent in node.upstream.items()},
            again=again,
            code=code,
        )

    def load_spec(self) -> Spec:
        kind: type[Spec] = pkgutil.resolve_name(f"{self.module}:{self.kind}")
        return kind(**self.spec)


class Resources(Frozen):
    """What a job asks of the scheduler at its first attempt."""

    threads: int = 1
    seconds: float = 0
    mem_mb: int = 2000
    gpu: int = 0
    priority: int = 0
    lanes: int = 1  # how many of its models train at once, on its one GPU


class JobFile(Frozen):
    orders: tuple[Order, ...]
    execution: Execution
    commit: str | None = None
    resources: Resources = Resources()
    only_wait: bool = False  # wait for the process that is building these, and build nothing
    # On a cluster, a folder whose input has failed does not fail the job, which has other work too.
    carries_on: bool = False
    gpus: tuple[str, ...] = ()  # a workstation's GPUs, if it has several; the job takes a free one

    @classmethod
    def read(cls, path: Path) -> "JobFile":
        return cls.model_validate_json(path.read_bytes())


@dataclass(eq=False, slots=True)
class Job:
    name: str  # the folder of its first node, or wait/<name> for a job that only waits
    nodes: list[Node]
    resources: Resources
    after: list["Job"]

    @property
    def rule(self) -> str:
        return self.name.partition("/")[0]
