"""From the results that are asked for to the jobs that are still to run."""

import os
from collections.abc import Callable, Collection, Iterable
from itertools import groupby

from genvsdisc.config.settings import Settings
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning import cost
from genvsdisc.pipeline.planning.jobs import Job, Resources
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.runtimes import Runtimes, uses_model
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import Node, walk

UNBUNDLED_STAGES = ("prepare", "rewrite", "tokenize", "fetch", "tune")  # one folder for each job
CHEAP_STAGES = ("evaluate", "aggregate", "draw")
# Importing torch and transformers takes 5 s, and a queue longer, so short work shares a job.
LEAST_JOB_SECONDS, MOST_JOB_SECONDS = 60, 600
JOBS_PER_CORE = 3  # at each depth of the graph, so that a local machine's cores finish together
WAIT = "wait"  # the rule of a job that only waits
LONGEST_SECONDS = 10**7  # for priorities


class Schedule:
    def __init__(
        self,
        settings: Settings,
        machine: Machine,
        *,
        keep_going: bool = False,
        outdated: Callable[[Node], bool] = lambda drawing: False,
    ) -> None:
        """`outdated` says whether a stored drawing should be drawn again."""
        self.settings, self.machine, self._outdated = settings, machine, outdated
        # Each model and drawing then gets a job of its own, so that its failure holds up no other.
        self.isolate = keep_going or machine.cluster
        self.store = Store(settings.results)
        self.runtimes = Runtimes(settings, machine)
        self.graph: dict[str, Node] = {}  # by key: all that the targets rest on, stored or not
        self.jobs: dict[str, Job] = {}
        self.again: set[str] = set()  # the keys of stored results that will be built again
        self.not_redrawn: set[str] = set()  # the names of outdated drawings that must be kept
        self._job_of: dict[str, Job] = {}

    def stage(self, name: str) -> list[Node]:
        return [node for node in self.graph.values() if node.spec.stage == name]

    @property
    def missing(self) -> list[Node]:
        """The nodes that have a job."""
        return [self.graph[key] for key in self._job_of]

    def job_of(self, node: Node) -> Job | None:
        return self._job_of.get(node.key)

    def add(self, roots: Iterable[Node]) -> None:
        """Once a result is stored, its inputs are no longer needed, whatever the files' dates."""
        roots = list(roots)
        self.graph |= {node.key: node for node in walk(roots, lambda node: node.key in self.graph)}
        needed = walk(roots, self._provided)
        if dropped := self._without_weights(needed):
            self.again |= {node.key for node in dropped}
            needed = walk(roots, self._provided)
        if any(map(uses_model, needed)):
            self.runtimes = self.runtimes.measured(self.stage("train"))
        # Nodes of one depth never need each other, so jobs made of them form no cycle.
        for _, level in groupby(sorted(needed, key=lambda n: n.depth), key=lambda n: n.depth):
            for bundle in self._bundles(list(level)):
                self._add_job(bundle)

    def selected(self, until: Collection[str] = (), omit_from: Collection[str] = ()) -> list[Node]:
        """The missing nodes that Snakemake will build under its --until and --omit-from. Each of
        the two holds names of stages or of jobs."""

        def named(job: Job, names: Collection[str]) -> bool:
            return job.rule in names or any(node.folder in names for node in job.nodes)

        jobs = list(self.jobs.values())  # each comes after the jobs that it waits for
        omitted: set[Job] = set()
        for job in jobs:
            if named(job, omit_from) or not omitted.isdisjoint(job.after):
                omitted.add(job)
        wanted: set[Job] = set()
        for job in reversed(jobs):
            if not until or job in wanted or named(job, until):
                wanted.update([job, *job.after])
        chosen = wanted - omitted
        return [node for node in self.missing if self._job_of[node.key] in chosen]

    def _provided(self, node: Node) -> bool:
        """True if it has a job already, or if it is stored and needs none."""
        if node.key in self._job_of:
            return True
        if node.key in self.again or not self.store.has(node.folder):
            return False
        if node.spec.stage != "draw" or not self._outdated(node):
            return True
        # Redrawing is not worth computing deleted results again, least of all models.
        behind = walk(node.upstream.values(), lambda parent: self.store.has(parent.folder))
        read_only = not os.access(self.store.root / "draw", os.W_OK)
        if read_only or any(parent.spec.stage not in CHEAP_STAGES for parent in behind):
            self.not_redrawn.add(node.name)
            return True
        self.again.add(node.key)
        return False

    def _without_weights(self, needed: list[Node]) -> list[Node]:
        """The stored models that these nodes must score, but whose weights were dropped."""
        store = self.store
        models = [node.upstream["model"] for node in needed if "model" in node.upstream]
        dropped = [m for m in models if store.has(m.folder) and not store.has_weights(m.folder)]
        if dropped and not self.settings.retrain:
            raise UserError(
                f"This needs new logits from {len(dropped):,} stored model(s) whose weights were "
                f"dropped by keep_weights=false, such as {dropped[0].folder}. Undo the change that "
                "asks for them, or add retrain=true to --config to train them again."
            )
        return dropped

    def _bundles(self, nodes: list[Node]) -> list[list[Node]]:
        """Deals the nodes into jobs, longest first. A job is closed before it passes the limit."""
        timed = [(self.runtimes.seconds(node), node) for node in nodes]
        limit = float(MOST_JOB_SECONDS)
        if not self.machine.cluster:
            share = sum(time for time, _ in timed) / (JOBS_PER_CORE * self.machine.cores)
            limit = min(limit, max(LEAST_JOB_SECONDS, share))
        bundles: list[list[Node]] = []
        unfilled: dict[object, tuple[list[Node], float]] = {}
        for time, node in sorted(timed, key=lambda pair: -pair[0]):
            kind = self._bundle_key(node)
            bundle, total = unfilled.get(kind, ([], 0.0))
            if not bundle or total + time > limit:
                bundle, total = [], 0.0
                bundles.append(bundle)
            bundle.append(node)
            unfilled[kind] = bundle, total + time
        return bundles

    def _bundle_key(self, node: Node) -> object:
        """Nodes with equal keys may share a job."""
        stage, model = node.spec.stage, cost.model_of(node)
        ready = all(parent.key not in self._job_of for parent in node.upstream.values())
        if stage in UNBUNDLED_STAGES or not self.settings.prune:
            return node.key
        if self.isolate and stage == "draw":
            return node.key
        if self.isolate and model and stage == "attack" and not ready:
            # A job waits for all of its models, but a figure needs every seed of a model anyway.
            return model.upstream["tokens"].key, model.spec.model_copy(update={"seed": 0})
        if self.isolate and ((model and uses_model(node)) or (stage == "aggregate" and not ready)):
            return node.key
        return type(node.spec), self.runtimes.threads(node), ready

    def _add_job(self, nodes: list[Node]) -> None:
        name = nodes[0].folder
        parents = (self.job_of(parent) for node in nodes for parent in node.upstream.values())
        after = [job for job in dict.fromkeys(parents) if job]
        if self.machine.cluster and self.store.is_locked(name):
            # A job of an earlier controller is at work. Wait for it here, not on a second GPU.
            waiting = Job(f"{WAIT}/{name.replace('/', '-')}", nodes, Resources(), [])
            self.jobs[waiting.name] = waiting
            after.append(waiting)
        job = self.jobs[name] = Job(name, nodes, self._resources(nodes), after)
        self._job_of |= {node.key: job for node in nodes}

    def _resources(self, nodes: list[Node]) -> Resources:
        first, seconds = nodes[0], sum(map(self.runtimes.seconds, nodes))
        gpu, tokens = self.machine.gpu and uses_model(first), self.settings.batch_tokens
        # On a few cores, early stages go first, so that no core idles at the end. Otherwise late
        # stages do, so that results come early and weights can be dropped. Then long jobs go first.
        deep_first = self.machine.cluster or not self.settings.keep_weights
        rank = first.depth if deep_first else 20 - first.depth
        return Resources(
            threads=self.runtimes.threads(first),
            seconds=seconds,
            mem_mb=max(cost.memory_mb(node, gpu=gpu, batch_tokens=tokens) for node in nodes),
            gpu=gpu,
            priority=1 + rank * LONGEST_SECONDS + min(round(seconds), LONGEST_SECONDS - 1),
        )
