"""What is left of a schedule, in models, hours and disk."""

from dataclasses import dataclass

from genvsdisc.data.catalogue import CATALOGUE
from genvsdisc.pipeline.planning import cost
from genvsdisc.pipeline.planning.runtimes import Runtimes, uses_model
from genvsdisc.pipeline.planning.schedule import SUBMITTED_STAGES, Schedule
from genvsdisc.store.folders import Store, read_manifest
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.data import API_BACKENDS, IDLE_ROLES, STYLES, DataSpec, RewriteSpec

SHORT_SECONDS = 300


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
    jobs: int  # on a cluster, those that are submitted; the login node runs the others
    gpu_jobs: int
    short_gpu_jobs: int  # estimated at less than SHORT_SECONDS


def _requests(node: Node, store: Store) -> int:
    """The requests that rewriting will send: counted on the stored rows, or else estimated."""
    if not (isinstance(node.spec, RewriteSpec) and node.spec.backend in API_BACKENDS):
        return 0
    data = node.upstream["data"]
    assert isinstance(data.spec, DataSpec)
    if manifest := read_manifest(store.root / data.folder):
        counts = manifest["details"]["rows"]
        rows: int = sum(n for role, n in counts.items() if role not in IDLE_ROLES)
    elif not (rows := getattr(data.spec.source, "rows", 0)):
        entry = CATALOGUE[data.spec.dataset]
        rows = entry.train_rows + 3 * entry.test_rows // 2
    return len(STYLES) * rows


def estimate(
    schedule: Schedule, runtimes: Runtimes | None = None, only: list[Node] | None = None
) -> Estimate:
    """With `runtimes`, for another machine. With `only`, for that part of the missing nodes."""
    runtimes = runtimes or schedule.runtimes
    missing = schedule.missing if only is None else only
    machine, gpu, cores, total, longest = runtimes.machine, 0.0, 0.0, 0.0, 0.0
    for node in missing:
        hours = runtimes.seconds(node) / 3600
        total, longest = total + hours, max(longest, hours)
        if machine.gpu and uses_model(node):
            gpu += hours
        else:
            cores += hours * runtimes.threads(node)
    models, keep = len(schedule.stage("train")), schedule.settings.keep_weights
    done = models - sum(node.spec.stage == "train" for node in schedule.missing)
    jobs = {job for node in missing if (job := schedule.job_of(node))}
    jobs = {job for job in jobs if job.rule in SUBMITTED_STAGES or not machine.cluster}
    on_gpu = [job.resources.seconds for job in jobs if job.resources.gpu]
    return Estimate(
        models=done + sum(node.spec.stage == "train" for node in missing),
        done=done,
        hours=total
        if machine.cluster
        else max(longest, gpu / machine.gpus + cores / machine.cores),
        gpu_hours=gpu,
        core_hours=cores,
        disk_gb=sum(cost.disk_bytes(node, keep_weights=keep) for node in missing) / 1e9,
        rate=runtimes.describe(),
        requests=sum(_requests(node, schedule.store) for node in missing),
        jobs=len(jobs),
        gpu_jobs=len(on_gpu),
        short_gpu_jobs=sum(seconds < SHORT_SECONDS for seconds in on_gpu),
    )
