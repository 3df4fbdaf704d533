"""What Slurm says of jobs, and what that means."""

import os
import re
import subprocess
from collections.abc import Collection

# The states in squeue's manual from which a job does not go on by itself, apart from COMPLETED.
ENDED = (
    *("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "LAUNCH_FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "RECONFIG_FAIL", "REVOKED", "TIMEOUT"),
    *("REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"),  # these wait for a person to release them
)
FORGOTTEN = "no longer listed"  # squeue drops a job MinJobAge seconds after its end
# Refusals of sbatch that pass: a full queue, or a Slurm controller that is busy or restarting.
PASSING = re.compile(
    r"\w*(Max|Grp)Submit\w*|Resource temporarily unavailable|Unable to contact slurm controller"
    r"|Socket timed out|Zero Bytes were transmitted|temporarily disabled|in standby mode"
)
LONGEST_PAUSE = 60  # seconds between two questions to Slurm


def _state(listed: str, reason: str) -> str:
    """A job that was requeued and held is listed as PENDING, and only its reason tells."""
    if listed == "PENDING" and reason.endswith("requeued held"):  # as after a failed prolog
        return "LAUNCH_FAILED"
    if listed == "PENDING" and reason == "job requeued in held state":
        return "REQUEUE_HOLD"
    return listed


def without_filters() -> dict[str, str]:
    """The environment for squeue and scancel. A variable such as SQUEUE_PARTITION would make them
    pass over our jobs."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}


def job_states(name: str, clusters: Collection[str] = ()) -> dict[str, str] | None:
    """By job id. None if Slurm does not answer."""
    command = ["squeue", "--all"]  # also in hidden partitions
    command += ["--noheader", "--states=all", "--format=%i|%T|%r", f"--name={name}"]
    command += [f"--clusters={','.join(clusters)}"] if clusters else []
    try:
        listed = subprocess.run(
            command, capture_output=True, text=True, timeout=120, check=True, env=without_filters()
        )
    except subprocess.SubprocessError:
        return None
    rows = [line.strip().split("|", 2) for line in listed.stdout.splitlines() if "|" in line]
    return {job: _state(state, reason) for job, state, reason in rows}
