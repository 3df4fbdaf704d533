"""What is left of a schedule, in models, hours and disk."""

from dataclasses import dataclass

from genvsdisc.plan import cost
from genvsdisc.plan.catalogue import CATALOGUE
from genvsdisc.plan.nodes import Node
from genvsdisc.plan.pace import Pace, uses_model
from genvsdisc.plan.schedule import Schedule
from genvsdisc.plan.shortcut import API_BACKENDS, STYLES, RewriteSpec
from genvsdisc.plan.specs import DataSpec
from genvsdisc.plan.store import Store, read_manifest


@dataclass(frozen=True)
class Estimate:
    models: int
    done: int
    hours: float  # on this computer; on a cluster, summed over jobs
    gpu_hours: float
    core_hours: float  # of the jobs without a GPU
    disk_gb: float
    rate: str
    requests: int  # to a rewriting API, if no sentence is cached


def _requests(node: Node, store: Store) -> int:
    """By the prepared rows if they are stored, else by the published sizes."""
    if not (isinstance(node.spec, RewriteSpec) and node.spec.backend in API_BACKENDS):
        return 0
    data = node.upstream["data"]
    assert isinstance(data.spec, DataSpec)
    if manifest := read_manifest(store.root / data.folder):
        rows: int = sum(n for role, n in manifest["details"]["rows"].items() if role != "duplicate")
    elif not (rows := getattr(data.spec.source, "rows", 0)):
        entry = CATALOGUE[data.spec.dataset]
        rows = entry.train_rows + 3 * entry.test_rows // 2
    return len(STYLES) * rows


def estimate(schedule: Schedule, pace: Pace | None = None) -> Estimate:
    """At the schedule's own pace, or at that of another machine."""
    pace, missing = pace or schedule.pace, schedule.missing
    machine, gpu, cores, total, longest = pace.machine, 0.0, 0.0, 0.0, 0.0
    for node in missing:
        hours = pace.seconds(node) / 3600
        total, longest = total + hours, max(longest, hours)
        if machine.gpu and uses_model(node):
            gpu += hours
        else:
            cores += hours * pace.threads(node)
    models, keep = len(schedule.stage("train")), schedule.settings.keep_weights
    return Estimate(
        models=models,
        done=models - sum(node.spec.stage == "train" for node in missing),
        hours=total if machine.cluster else max(longest, gpu + cores / machine.cores),
        gpu_hours=gpu,
        core_hours=cores,
        disk_gb=sum(cost.disk_bytes(node, keep_weights=keep) for node in missing) / 1e9,
        rate=pace.describe(),
        requests=sum(_requests(node, schedule.store) for node in missing),
    )
