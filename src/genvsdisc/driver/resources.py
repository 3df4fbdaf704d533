"""What a job asks of Snakemake and Slurm, by attempt."""

import math

from genvsdisc.plan.jobs import Needs
from genvsdisc.plan.settings import Cluster

SPARE_MINUTES = 10  # to start, and to write the result


def resources(needs: Needs, attempt: int, cluster: Cluster | None) -> dict[str, int | str | None]:
    """Twice the estimated time at first. A retry doubles the time and adds half the memory.
    A job that outlasts `max_hours` goes on from its checkpoint in the next attempt."""
    minutes = (SPARE_MINUTES + 2 * needs.seconds / 60) * 2 ** (attempt - 1)
    asked: dict[str, int | str | None] = {
        "mem_mb": round(needs.mem_mb * (1 + (attempt - 1) / 2)),
        "gpu": needs.gpu or None,
    }
    if cluster:
        partition = cluster.partition if needs.gpu else cluster.cpu_partition or cluster.partition
        asked |= {
            "runtime": math.ceil(min(minutes, 60 * cluster.max_hours)),
            "gpu_model": cluster.gpu_type if needs.gpu else None,
            "slurm_account": cluster.account,
            "slurm_partition": partition,
        }
    return asked


def resource_names(cluster: Cluster | None) -> list[str]:
    """Those that some job sets. Snakemake calls a function for each of them and each job."""
    kinds = (resources(Needs(gpu=gpu), 1, cluster) for gpu in (0, 1))
    return sorted({name for asked in kinds for name, value in asked.items() if value})
