"""From the artefacts that are asked for to the jobs that are still to run."""

from collections.abc import Iterable
from itertools import groupby

from genvsdisc.errors import UserError
from genvsdisc.plan import cost
from genvsdisc.plan.jobs import Job, Needs
from genvsdisc.plan.machine import Machine
from genvsdisc.plan.nodes import Node, walk
from genvsdisc.plan.pace import Pace, uses_model
from genvsdisc.plan.settings import Settings
from genvsdisc.plan.store import Store

SOLITARY_STAGES = ("prepare", "rewrite", "tokenize", "fetch", "tune")  # each job builds one folder
LAST_STAGES = ("aggregate", "draw")
# Importing torch and transformers takes 5 s, and a queue longer, so cheap nodes share a job.
LEAST_JOB_SECONDS, MOST_JOB_SECONDS = 60, 600
JOBS_PER_CORE = 3  # of one depth, on a local machine, so that its cores end together
WAIT = "wait"
LONGEST = 10**7  # seconds, for priorities


class Schedule:
    def __init__(self, settings: Settings, machine: Machine, *, keep_going: bool = False) -> None:
        self.settings, self.machine = settings, machine
        # One model a job, so that one failure holds up no other model.
        self.isolate = keep_going or machine.cluster
        self.store = Store(settings.results)
        self.pace = Pace(settings, machine)
        self.graph: dict[str, Node] = {}  # all that the artefacts rest on, stored or not
        self.jobs: dict[str, Job] = {}
        self.again: set[str] = set()  # keys of models to be trained again for their weights
        self._job_of: dict[str, Job] = {}

    def stage(self, name: str) -> list[Node]:
        return [node for node in self.graph.values() if node.spec.stage == name]

    @property
    def nodes(self) -> list[Node]:
        """Those that have a job."""
        return [self.graph[key] for key in self._job_of]

    @property
    def missing(self) -> list[Node]:
        """Those that will be built. Unpruned, a job may find its folder stored."""
        if self.settings.prune:
            return self.nodes
        return [node for node in self.nodes if not self.store.has(node.folder)]

    def job_of(self, node: Node) -> Job | None:
        return self._job_of.get(node.key)

    def add(self, roots: Iterable[Node]) -> None:
        """A stored folder hides all that lies behind it, whatever the files' dates."""
        roots = list(roots)
        self.graph |= {node.key: node for node in walk(roots, lambda node: node.key in self.graph)}
        needed = walk(roots, self._provided)
        if dropped := self._without_weights(needed):
            self.again |= {node.key for node in dropped}
            needed = walk(roots, self._provided)
        if any(map(uses_model, needed)):
            self.pace = self.pace.measured(self.stage("train"))
        # Nodes of one depth never need each other, so jobs made of them form no cycle.
        for _, level in groupby(sorted(needed, key=lambda n: n.depth), key=lambda n: n.depth):
            for batch in self._batches(list(level)):
                self._add_job(batch)

    def _provided(self, node: Node) -> bool:
        if node.key in self._job_of:
            return True
        return self.settings.prune and node.key not in self.again and self.store.has(node.folder)

    def _without_weights(self, needed: list[Node]) -> list[Node]:
        store = self.store
        models = [
            n.upstream["model"] for n in needed if "model" in n.upstream and not store.has(n.folder)
        ]
        dropped = [m for m in models if store.has(m.folder) and not store.has_weights(m.folder)]
        if dropped and not self.settings.retrain:
            raise UserError(
                f"This needs new logits from {len(dropped):,} stored model(s) whose weights were "
                f"dropped by keep_weights=false, such as {dropped[0].folder}. Undo the change that "
                "asks for them, or add retrain=true to --config to train them again."
            )
        return dropped

    def _batches(self, nodes: list[Node]) -> list[list[Node]]:
        """Longest first, and each batch closed before it would pass the limit."""
        timed, limit = [(self.pace.seconds(node), node) for node in nodes], float(MOST_JOB_SECONDS)
        if not self.machine.cluster:
            share = sum(time for time, _ in timed) / (JOBS_PER_CORE * self.machine.cores)
            limit = min(limit, max(LEAST_JOB_SECONDS, share))
        batches: list[list[Node]] = []
        unfilled: dict[object, tuple[list[Node], float]] = {}
        for time, node in sorted(timed, key=lambda p: -p[0]):
            kind = self._batch_key(node)
            batch, total = unfilled.get(kind, ([], 0.0))
            if not batch or total + time > limit:
                batch, total = [], 0.0
                batches.append(batch)
            batch.append(node)
            unfilled[kind] = batch, total + time
        return batches

    def _batch_key(self, node: Node) -> object:
        """Nodes with equal keys may share a job."""
        stage, model = node.spec.stage, cost.model_of(node)
        ready = all(parent.key not in self._job_of for parent in node.upstream.values())
        if stage in SOLITARY_STAGES or not self.settings.prune:
            return node.key
        if self.isolate and model and stage == "attack" and not ready:
            # A batch waits for all of its models. An artefact needs every seed of one anyway.
            return model.upstream["tokens"].key, model.spec.model_copy(update={"seed": 0})
        if self.isolate and ((model and uses_model(node)) or (stage in LAST_STAGES and not ready)):
            return node.key
        return type(node.spec), self.pace.threads(node), ready

    def _add_job(self, nodes: list[Node]) -> None:
        first = nodes[0]
        name = first.folder + (f"+{len(nodes) - 1}" if len(nodes) > 1 else "")
        parents = (self.job_of(parent) for node in nodes for parent in node.upstream.values())
        after = [job for job in dict.fromkeys(parents) if job]
        if self.machine.cluster and self.store.is_locked(first.folder):
            # A job of an earlier controller is at work. Wait for it here, not on a second GPU.
            waiting = Job(f"{WAIT}/{name.replace('/', '-')}", nodes, Needs(), [])
            self.jobs[waiting.name] = waiting
            after.append(waiting)
        job = self.jobs[name] = Job(name, nodes, self._needs(nodes), after)
        self._job_of |= {node.key: job for node in nodes}

    def _needs(self, nodes: list[Node]) -> Needs:
        first, seconds = nodes[0], sum(map(self.pace.seconds, nodes))
        gpu, tokens = self.machine.gpu and uses_model(first), self.settings.batch_tokens
        # Long jobs first. On a few cores, early stages first, so that none idles at the end.
        # Else late stages first, so that results come early and weights can be dropped.
        deep_first = self.machine.cluster or not self.settings.keep_weights
        rank = first.depth if deep_first else 20 - first.depth
        return Needs(
            threads=self.pace.threads(first),
            seconds=seconds,
            mem_mb=max(cost.memory_mb(node, gpu=gpu, batch_tokens=tokens) for node in nodes),
            gpu=gpu,
            priority=1 + rank * LONGEST + min(round(seconds), LONGEST - 1),
        )
