"""What is left of a schedule, in models, hours and disk."""

from dataclasses import dataclass

from genvsdisc.plan import cost
from genvsdisc.plan.pace import Pace, uses_model
from genvsdisc.plan.schedule import Schedule


@dataclass(frozen=True)
class Estimate:
    models: int
    done: int
    hours: float  # on this computer; on a cluster, summed over jobs
    gpu_hours: float
    core_hours: float  # of the jobs without a GPU
    disk_gb: float
    rate: str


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
    )
