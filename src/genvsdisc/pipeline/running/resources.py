"""What a job asks of Snakemake and Slurm at each attempt."""

import math
from collections.abc import Mapping
from typing import Any

from genvsdisc.config.settings import Cluster
from genvsdisc.pipeline.planning.jobs import Resources

SPARE_MINUTES = 10  # to start, and to write the result


def requested(
    first: Resources, attempt: int, cluster: Cluster | None
) -> dict[str, int | str | None]:
    """The first attempt gets twice the estimated time. A retry doubles the time and adds half the
    memory. A job that outlasts `max_hours` goes on from its checkpoint in the next attempt."""
    minutes = (SPARE_MINUTES + 2 * first.seconds / 60) * 2 ** (attempt - 1)
    asked: dict[str, int | str | None] = {
        "mem_mb": round(first.mem_mb * (1 + (attempt - 1) / 2)),
        "gpu": first.gpu or None,
    }
    if cluster:
        partition = cluster.partition if first.gpu else cluster.cpu_partition or cluster.partition
        asked |= {
            "runtime": math.ceil(min(minutes, 60 * cluster.max_hours)),
            "gpu_model": cluster.gpu_type if first.gpu else None,
            "gres": cluster.gres if first.gpu else None,
            "constraint": cluster.constraint if first.gpu else None,
            "qos": cluster.qos,
            "slurm_account": cluster.account,
            "slurm_partition": partition,
        }
    return asked


def resource_names(cluster: Cluster | None) -> list[str]:
    """Only those that some job sets, since Snakemake calls a function for each name and job."""
    kinds = (requested(Resources(gpu=gpu), 1, cluster) for gpu in (0, 1))
    return sorted({name for asked in kinds for name, value in asked.items() if value})


def gpu_option(asked: Mapping[str, Any]) -> str | None:
    """The option of sbatch that asks for the job's GPU, if it needs one."""
    if asked.get("gres"):
        return f"--gres={asked['gres']}"
    if not asked.get("gpu"):
        return None
    kind = f"{asked['gpu_model']}:" if asked.get("gpu_model") else ""
    return f"--gpus={kind}{asked['gpu']}"
