"""Which results share a job.

Importing torch and transformers takes 5 s, and a place in a queue takes far longer. So a model is
scored in the job that trains it, and short work is bundled.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from genvsdisc.pipeline.planning import cost
from genvsdisc.pipeline.planning.runtimes import Runtimes, uses_model
from genvsdisc.store.keys import Node

UNBUNDLED_STAGES = ("prepare", "rewrite", "tokenize", "fetch", "tune")  # one folder for each job
# A bundle's length in seconds, at least and at most, and the jobs to aim for at each depth of the
# graph. Locally that is for each core or GPU, so that they finish together.
LOCAL_SECONDS, LOCAL_JOBS = (60, 600), 3
CLUSTER_SECONDS, CLUSTER_JOBS = (600, 1800), 100
SHARING_PARAMETERS = 200e6  # models up to this size may share a GPU: each takes under 6 GB

Chain = list[Node]  # a node; if it is a model, then also the logits that it is to give


def chains(nodes: Iterable[Node]) -> list[Chain]:
    """`nodes` are in order of depth, and so are the chains' first nodes."""
    found: dict[str, Chain] = {}
    for node in nodes:
        model = node.upstream.get("model")
        others = (parent for parent in node.upstream.values() if parent is not model)
        if model and model.key in found and all(other.depth < model.depth for other in others):
            found[model.key].append(node)
        else:
            found[node.key] = [node]
    return list(found.values())


def most_lanes(node: Node, runtimes: Runtimes) -> int:
    """How many models such as this node's may be on one GPU at once."""
    model, wanted = cost.model_of(node), runtimes.settings.models_per_gpu
    if model is None or wanted == 1 or not (runtimes.machine.gpu and uses_model(node)):
        return 1
    return wanted if cost.Workload.of(model).parameters <= SHARING_PARAMETERS else 1


@dataclass(frozen=True)
class Bundler:
    runtimes: Runtimes
    keep_going: bool
    is_ready: Callable[[Node], bool]  # whether all of its inputs are stored
    is_begun: Callable[[Node], bool]  # whether a job of an earlier run is still at work on it

    def bundles(self, level: list[Chain]) -> list[list[Node]]:
        """Deals the chains into jobs, longest first. A job is closed before it passes the limit,
        but not while one of its lanes is empty."""
        timed = [(sum(map(self.runtimes.seconds, chain)), chain) for chain in level]
        limit = self._limit(sum(time for time, _ in timed))
        bundles: list[list[Node]] = []
        unfilled: dict[object, tuple[list[Node], float, int]] = {}
        for time, chain in sorted(timed, key=lambda pair: -pair[0]):
            kind = self._kind(chain[0])
            bundle, total, count = unfilled.get(kind, ([], 0.0, 0))
            is_full = total + time > limit and count >= most_lanes(chain[0], self.runtimes)
            if not bundle or is_full:
                bundle, total, count = [], 0.0, 0
                bundles.append(bundle)
            bundle.extend(chain)
            unfilled[kind] = bundle, total + time, count + 1
        return bundles

    def _limit(self, seconds: float) -> float:
        machine, settings = self.runtimes.machine, self.runtimes.settings
        if not machine.cluster:
            (least, most), jobs = LOCAL_SECONDS, LOCAL_JOBS * machine.cores
            return min(most, max(least, seconds / jobs))
        least, most = CLUSTER_SECONDS
        # A job asks for twice its estimate, and a retry for twice that.
        return min(most, 3600 * settings.cluster.max_hours / 4, max(least, seconds / CLUSTER_JOBS))

    def _kind(self, node: Node) -> object:
        """Chains whose first nodes are of one kind may share a job."""
        runtimes, stage, model = self.runtimes, node.spec.stage, cost.model_of(node)
        cluster, ready = runtimes.machine.cluster, self.is_ready(node)
        if stage in UNBUNDLED_STAGES or not runtimes.settings.prune or self.is_begun(node):
            return node.key
        # Snakemake starts nothing that waits for a failed job. On Slurm we get round that for the
        # jobs that it submits (see `SiteExecutor`). Any other needs a job of its own.
        if self.keep_going or cluster:
            if stage == "draw" or (stage == "aggregate" and not ready):
                return node.key
            if model and not cluster and stage != "attack":
                return node.key
            if model and not cluster and not ready:
                # A job waits for all of its models, but a figure needs every seed anyway.
                return model.upstream["tokens"].key, model.spec.model_copy(update={"seed": 0})
        lanes = most_lanes(node, runtimes)
        kind: tuple[object, ...] = (type(node.spec), runtimes.threads(node), ready, lanes)
        if cluster and model:  # a download that fails holds up no other data set
            kind += (cost.data_of(model).key, "weights" in model.upstream)
        return kind
