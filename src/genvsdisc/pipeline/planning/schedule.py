"""From the results that are asked for to the jobs that are still to run."""

import os
from collections.abc import Callable, Collection, Iterable
from itertools import groupby

from genvsdisc.config.settings import Settings
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning import cost
from genvsdisc.pipeline.planning.bundles import Bundler, chains, most_lanes
from genvsdisc.pipeline.planning.jobs import Job, Resources
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.planning.runtimes import Runtimes, uses_model
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import Node, walk

CHEAP_STAGES = ("evaluate", "aggregate", "draw")
SUBMITTED_STAGES = ("train", "extract", "measure", "attack", "simulate")  # not local rules
WAIT = "wait"  # the rule of a job that only waits
LONGEST_SECONDS = 10**7  # for priorities


class Schedule:
    def __init__(
        self,
        settings: Settings,
        machine: Machine,
        *,
        keep_going: bool = False,
        by_stage: bool = False,
        outdated: Callable[[Node], bool] = lambda drawing: False,
    ) -> None:
        """With `by_stage`, no job does the work of two stages, as --until needs. `outdated` says
        whether a stored drawing should be drawn again."""
        self.settings, self.machine, self._outdated = settings, machine, outdated
        self._keep_going, self._by_stage = keep_going, by_stage or not settings.prune
        self.store = Store(settings.results)
        self._being_built = self.store.being_built() if machine.cluster else set()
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
        needed.sort(key=lambda node: node.depth)
        work = [[node] for node in needed] if self._by_stage else chains(needed)
        bundler = Bundler(self.runtimes, self._keep_going, self._is_ready, self._is_begun)
        # Chains that begin at one depth never need each other, so their jobs form no cycle.
        for _, level in groupby(work, key=lambda chain: chain[0].depth):
            for bundle in bundler.bundles(list(level)):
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

    def _is_ready(self, node: Node) -> bool:
        return all(parent.key not in self._job_of for parent in node.upstream.values())

    def _is_begun(self, node: Node) -> bool:
        """True if a cluster's job, from an earlier controller, is at work on it."""
        return node.folder in self._being_built

    def _add_job(self, nodes: list[Node]) -> None:
        name = nodes[0].folder
        parents = (self.job_of(parent) for node in nodes for parent in node.upstream.values())
        after = [job for job in dict.fromkeys(parents) if job]
        if self._is_begun(nodes[0]):  # wait for it here, and not on a second GPU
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
        rank = 20 if first.spec.is_urgent else rank
        memory = max(cost.memory_mb(node, gpu=gpu, batch_tokens=tokens) for node in nodes)
        lanes = most_lanes(first, self.runtimes)
        if lanes > 1:
            lanes = min(lanes, len(set(map(cost.model_of, nodes))))
        return Resources(
            threads=max(lanes, self.runtimes.threads(first)),
            seconds=seconds,
            mem_mb=lanes * memory,
            lanes=lanes,
            gpu=gpu,
            priority=1 + rank * LONGEST_SECONDS + min(round(seconds), LONGEST_SECONDS - 1),
        )
