"""From the artefacts that are asked for to the jobs that are still to run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from genvsdisc.plan import cost
from genvsdisc.plan.jobs import Job
from genvsdisc.plan.nodes import Node, walk
from genvsdisc.plan.settings import Settings
from genvsdisc.plan.specs import TrainSpec
from genvsdisc.plan.store import Store

STAGES = ("prepare", "tokenize", "train", "extract", "attack", "aggregate", "draw")
SHARED_STAGES = ("train", "extract", "attack")  # a job may carry several of their nodes
JOB_SECONDS = 60  # importing torch and transformers takes 5, so cheap nodes share a process
MAX_THREADS = 8


@dataclass
class Schedule:
    settings: Settings
    cores: int = 1
    isolate: bool = False  # one model a job, so that one failure holds up no other model

    jobs: dict[str, Job] = field(default_factory=dict)
    models: dict[str, Node] = field(default_factory=dict)  # all that the artefacts rest on
    _job_of: dict[str, Job] = field(default_factory=dict)

    @property
    def store(self) -> Store:
        return Store(self.settings.results)

    @property
    def nodes(self) -> list[Node]:
        return [node for job in self.jobs.values() for node in job.nodes]

    def job_of(self, node: Node) -> Job | None:
        return self._job_of.get(node.key)

    def add(self, roots: Iterable[Node]) -> None:
        """A stored folder hides all that lies behind it, whatever the files' dates."""
        roots, store, prune = list(roots), self.store, self.settings.prune
        self.models |= {n.key: n for n in walk(roots) if isinstance(n.spec, TrainSpec)}
        needed = walk(roots, lambda n: n.key in self._job_of or (prune and store.has(n.folder)))
        for stage in STAGES:
            nodes = [node for node in needed if node.spec.stage == stage]
            for group in _batches(nodes, self.seconds, self._batch_key):
                self._add_job(group)

    def threads(self, node: Node) -> int:
        """A property of the model and the machine, so a resumed run rounds as the first did."""
        model = cost.model_of(node)
        if model is None or node.spec.stage == "attack":
            return 1
        if self.settings.threads != "auto":
            return min(self.cores, self.settings.threads)
        small = cost.Workload.of(model).parameters < cost.SMALL_PARAMETERS
        return 1 if small else min(self.cores, MAX_THREADS)

    def seconds(self, node: Node) -> float:
        one = cost.CPU_THREAD
        return cost.seconds(node, cost.Rate(one.flops * self.threads(node), one.layer_seconds))

    def _batch_key(self, node: Node) -> object:
        """Nodes with equal keys may share a job."""
        stage = node.spec.stage
        alone = stage not in SHARED_STAGES or not self.settings.prune
        if alone or (self.isolate and stage != "attack" and cost.model_of(node)):
            return node.key
        ready = all(parent.key not in self._job_of for parent in node.upstream.values())
        return type(node.spec), self.threads(node), ready

    def _add_job(self, nodes: list[Node]) -> None:
        first = nodes[0]
        name = first.folder + (f"+{len(nodes) - 1}" if len(nodes) > 1 else "")
        parents = (self.job_of(parent) for node in nodes for parent in node.upstream.values())
        after = [job for job in dict.fromkeys(parents) if job]
        job = Job(name, nodes, sum(map(self.seconds, nodes)), self.threads(first), after)
        self.jobs[name] = job
        self._job_of |= {node.key: job for node in nodes}


def _batches(
    nodes: list[Node], seconds: Callable[[Node], float], key: Callable[[Node], object]
) -> list[list[Node]]:
    """Longest first, and each batch closed before it would pass JOB_SECONDS."""
    batches: list[list[Node]] = []
    unfilled: dict[object, tuple[list[Node], float]] = {}
    for time, node in sorted(((seconds(node), node) for node in nodes), key=lambda pair: -pair[0]):
        kind = key(node)
        batch, total = unfilled.get(kind, ([], 0.0))
        if not batch or total + time > JOB_SECONDS:
            batch, total = [], 0.0
            batches.append(batch)
        batch.append(node)
        unfilled[kind] = batch, total + time
    return batches
