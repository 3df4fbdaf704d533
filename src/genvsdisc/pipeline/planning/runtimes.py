"""How many threads a node gets on a machine, and how many seconds it will take there.

The machine's speed is a stated rate, until the store holds enough models to measure it on.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from genvsdisc.config.settings import Settings
from genvsdisc.pipeline.planning import cost
from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.store.folders import Store, read_manifest
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.references import ReferenceSpec
from genvsdisc.store.specs.training import (
    EmbedSpec,
    ExtractSpec,
    LatencySpec,
    PublicSpec,
    TrainSpec,
)

THREAD_PARAMETERS = 1_500_000  # for each thread: with fewer, a core is better spent on another job
MAX_THREADS = {"cpu": 8, "gpu": 2}
SAMPLE = 200  # stored models to measure on
MEASURABLE_SECONDS = 60  # less than this is mostly warm-up


def uses_model(node: Node) -> bool:
    kinds = TrainSpec | ExtractSpec | EmbedSpec | PublicSpec | LatencySpec | ReferenceSpec
    return isinstance(node.spec, kinds)


@dataclass(frozen=True)
class Runtimes:
    settings: Settings
    machine: Machine
    slowdown: float = 1.0  # measured time over estimated time
    measured_on: int = 0  # models
    _seconds: dict[tuple[str, int | None], float] = field(default_factory=dict, init=False)

    @cached_property
    def rate(self) -> cost.Rate:
        """The speed of a GPU, or of one CPU thread."""
        stated = cost.GPU if self.machine.gpu else cost.CPU_THREAD
        flops = self.settings.gflops * 1e9 if self.settings.gflops else stated.flops
        layer_seconds = stated.layer_seconds * self.slowdown
        return replace(stated, flops=flops / self.slowdown, layer_seconds=layer_seconds)

    def describe(self) -> str:
        unit = "GPU" if self.machine.gpu else "thread"
        basis = f"measured on {self.measured_on} stored models" if self.measured_on else "stated"
        return f"{self.rate.flops / 1e9:,.0f} GFLOP/s a {unit}, {basis}"

    def threads(self, node: Node) -> int:
        """It depends only on the model and the machine, so a resumed run rounds as before."""
        if not uses_model(node):
            return 1
        if self.settings.threads != "auto":
            return min(self.machine.cores, self.settings.threads)
        most = min(self.machine.cores, MAX_THREADS["gpu" if self.machine.gpu else "cpu"])
        if not self.machine.cluster:  # every GPU must be left a core
            most = max(1, min(most, self.machine.cores // self.machine.gpus))
        model = cost.model_of(node)
        if model is None or self.machine.gpu:  # a latency should have the machine to itself
            return most
        return max(1, min(most, cost.Workload.of(model).parameters // THREAD_PARAMETERS))

    def seconds(self, node: Node, threads: int | None = None) -> float:
        """With the node's usual number of threads, unless another is given."""
        if (node.key, threads) not in self._seconds:
            speedup = 1 if self.machine.gpu else threads or self.threads(node)
            rate = (
                self.rate if speedup == 1 else replace(self.rate, flops=self.rate.flops * speedup)
            )
            self._seconds[node.key, threads] = cost.seconds(node, rate)
        return self._seconds[node.key, threads]

    def measured(self, models: Iterable[Node]) -> "Runtimes":
        """A copy that is corrected by how long the stored ones among these models took on this kind
        of device. A configured rate is left as it is."""
        if self.settings.gflops:
            return self
        store, stated = Store(self.settings.results), Runtimes(self.settings, self.machine)
        stored = store.listed()
        # Keys are hashes, so their order is a random one.
        sample = (node for node in sorted(models, key=lambda n: n.key) if node.folder in stored)
        actual = estimated = count = 0
        for node in islice(sample, SAMPLE):
            manifest = read_manifest(store.root / node.folder) or {}
            details = manifest.get("details", {})
            if details.get("steps") and (manifest.get("device") != "cpu") == self.machine.gpu:
                share = details["steps"] / cost.Workload.of(node).steps
                estimated += share * stated.seconds(node, details["threads"])
                actual += details["training_seconds"]
                count += 1
        if actual < MEASURABLE_SECONDS:
            return stated
        return replace(stated, slowdown=actual / estimated, measured_on=count)
