"""The checks on a Slurm site. Each kind of job gets a tiny one that asks as the real ones will."""

import math
import re
import shlex
import shutil
import subprocess
import time
import uuid
from dataclasses import replace
from pathlib import Path

from genvsdisc.config.settings import Cluster
from genvsdisc.doctor.check import Check
from genvsdisc.doctor.local import probe_command, read_probe
from genvsdisc.pipeline.planning.jobs import Resources
from genvsdisc.pipeline.planning.schedule import Schedule
from genvsdisc.pipeline.running.resources import gpu_option, requested
from genvsdisc.pipeline.running.slurm_states import (
    ENDED,
    FORGOTTEN,
    LONGEST_PAUSE,
    job_states,
    without_filters,
)

OPTIONS = {
    "slurm_account": "account",
    "slurm_partition": "partition",
    "qos": "qos",
    "constraint": "constraint",
}
# Words in sbatch's refusal, and the remedy. The first that matches is given.
REMEDIES = {
    "Submit": "Your queue is at its limit. Try again later; a run would wait by itself.",
    "account": "Set cluster.account to one that `sshare -U` lists, and that may use the partition.",
    "qos": "Set cluster.qos to one that `sacctmgr show assoc user=$USER format=qos` lists.",
    "partition": "Set cluster.partition and cluster.cpu_partition to ones that `sinfo` lists.",
    "feature": "Set cluster.constraint to features that `sinfo -o '%P %f'` lists.",
    "time limit": "Set cluster.max_hours to the limit that `sinfo -o '%P %l'` shows.",
    "memory": "Choose a partition whose nodes have more, by `sinfo -o '%P %m'`, or smaller sizes.",
    "gres|node configuration": (
        "Compare cluster.partition, and cluster.gpu_type or cluster.gres, with "
        "`sinfo -o '%P %G %m'`. If the site has no GPUs, set device=cpu."
    ),
    "": "Compare the keys under `cluster` with your site's manual.",
}
SHOW_SECONDS = 15  # for a finished job's output to appear on a shared file system


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, capture_output=True, text=True, timeout=60, env=without_filters()
    )


def controller() -> list[Check]:
    """The first check says whether Slurm can be used at all."""
    if lacking := [name for name in ("sbatch", "squeue", "scontrol") if not shutil.which(name)]:
        remedy = "Run this on a login node, after `module load slurm` if your site needs it."
        return [Check("Slurm", False, f"There is no {lacking[0]} command.", remedy)]
    try:
        shown = _run("scontrol", "show", "config")
        text, cause = shown.stdout, shown.stderr.strip().rpartition("\n")[2]
    except subprocess.TimeoutExpired:
        text, cause = "", "no answer in a minute"
    values = dict(re.findall(r"^(\w+)\s+= (\S+)", text, re.MULTILINE))
    if "MinJobAge" not in values:
        remedy = "Check SLURM_CONF and `scontrol ping`, or try again later."
        return [Check("Slurm", False, f"Its controller cannot be reached: {cause}", remedy)]
    age = int(values["MinJobAge"])  # 0 means for ever
    detail = f"squeue lists a job for {age} s after its end." if age else "squeue forgets no job."
    if 0 < age < 2 * LONGEST_PAUSE:
        detail += (
            " That may be missed. The job is then judged by its files, and retried if need be."
        )
    version = values.get("SLURM_VERSION", "unknown")
    return [Check("Slurm", True, f"Version {version} answers."), Check("MinJobAge", True, detail)]


def _options(needs: Resources, cluster: Cluster, minutes: int) -> list[str]:
    asked = requested(needs, 1, cluster)
    options = [f"--{flag}={asked[name]}" for name, flag in OPTIONS.items() if asked[name]]
    options += [f"--mem={needs.mem_mb}", f"--cpus-per-task={needs.threads}", f"--time={minutes}"]
    return [*options, *filter(None, [gpu_option(asked)])]


def _refused(name: str, said: str) -> Check:
    cause = " ".join(line.rpartition("error: ")[2] for line in said.strip().splitlines())
    remedy = next(text for words, text in REMEDIES.items() if re.search(words, cause, re.I))
    return Check(name, False, f"sbatch says: {cause}", remedy)


def _most_hours(partition: str) -> float:
    shown = _run("scontrol", "--all", "show", "partition", partition).stdout
    limit = re.search(r"MaxTime=(?:(\d+)-)?(\d+):(\d+):", shown)  # days-hours:minutes:seconds
    return 24 * int(limit[1] or 0) + int(limit[2]) + int(limit[3]) / 60 if limit else math.inf


def _largest(kind: str, jobs: list[Resources], cluster: Cluster) -> Check:
    """Slurm is asked about it, and nothing is submitted."""
    memory, threads = max(job.mem_mb for job in jobs), max(job.threads for job in jobs)
    needs = Resources(gpu=jobs[0].gpu, mem_mb=memory, threads=threads)
    options = _options(needs, cluster, round(60 * cluster.max_hours))
    tried = _run("sbatch", "--test-only", *options, "--wrap=true")
    if tried.returncode:
        return _refused(f"{kind}: limits", tried.stderr)
    # Most sites accept a job that asks for too long a time, and then leave it queued for ever.
    partition = re.search(r"in partition (\S+)", tried.stderr)
    if partition and (hours := _most_hours(partition[1])) < cluster.max_hours:
        detail = f"The partition {partition[1]} allows only {60 * hours:,.0f} minutes."
        return Check(f"{kind}: limits", False, detail, f"Set cluster.max_hours to {hours:g}.")
    detail = f"One may ask for {cluster.max_hours:g} hours and {memory / 1000:.0f} GB."
    return Check(f"{kind}: limits", True, detail)


def _result(state: str, output: Path, seconds: float) -> list[Check]:
    if state not in ("COMPLETED", FORGOTTEN, *ENDED):
        remedy = "Run it again with a longer --wait."
        return [Check("node", None, f"The job is {state} after {seconds:g} s.", remedy)]
    if state == "LAUNCH_FAILED":
        remedy = "Run it again. If it recurs, tell the site's administrators; `sinfo -R` may help."
        return [Check("node", False, "Slurm could not launch the job on its node.", remedy)]
    deadline = time.monotonic() + SHOW_SECONDS
    while not output.exists() and time.monotonic() < deadline:
        time.sleep(1)
    if not output.exists():
        remedy = "Work in a folder that the compute nodes share, and can write in."
        return [Check("folder", False, f"The job is {state}, and left no output here.", remedy)]
    return read_probe(output.read_text("utf-8", "replace"))


def jobs(schedule: Schedule, store: Path, logs: Path, seconds: float) -> list[Check]:
    """`store` and `logs` are scratch folders, beside the store and in the working folder."""
    settings, name, checks = schedule.settings, f"genvsdisc-doctor-{uuid.uuid4().hex[:8]}", []
    submitted: dict[str, str] = {}  # Slurm's ids, by kind of job
    states: dict[str, str] = {}
    try:
        for gpu in (True, False) if schedule.machine.gpu else (False,):
            kind, tiny = "GPU jobs" if gpu else "CPU jobs", Resources(gpu=gpu)
            command = shlex.join(probe_command(store, settings, gpu=gpu))
            options = [*_options(tiny, settings.cluster, 5), f"--output={logs}/%j.txt"]
            sent = _run("sbatch", "--parsable", f"--job-name={name}", *options, f"--wrap={command}")
            if sent.returncode:
                checks.append(_refused(f"{kind}: submission", sent.stderr))
                continue
            submitted[kind] = sent.stdout.strip().partition(";")[0]
            checks.append(
                Check(f"{kind}: submission", True, "Slurm accepts the account and names.")
            )
            real = [job.resources for job in schedule.jobs.values() if job.resources.gpu == gpu]
            checks.append(_largest(kind, real or [tiny], settings.cluster))
        deadline, states = time.monotonic() + seconds, dict.fromkeys(submitted.values(), "PENDING")
        while set(states.values()) - {"COMPLETED", FORGOTTEN, *ENDED}:
            if time.monotonic() > deadline:
                break
            time.sleep(2)
            if (listed := job_states(name)) is not None:
                states = {job: listed.get(job, FORGOTTEN) for job in states}
    finally:
        if submitted:
            _run("scancel", *submitted.values())
    for kind, job in submitted.items():
        found = _result(states[job], logs / f"{job}.txt", seconds)
        checks += [replace(check, name=f"{kind}: {check.name}") for check in found]
    return checks
