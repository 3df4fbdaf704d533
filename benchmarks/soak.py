"""Does a run that is interrupted again and again give the results of a quiet one?

    sudo tests/slurm/cluster.sh .venv/bin/python benchmarks/soak.py [EVENTS] [SEED]

A smoke grid runs on the one-node test Slurm. At random moments a job's worker is killed, a job is
cancelled, all jobs are pre-empted, or Snakemake is killed and started again. Whenever the grid is
finished it is checked, and begun again in an empty folder, until 200 events have struck.
"""

import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from genvsdisc.pipeline.running.launch import snakemake_arguments

TABLE = "tables/grid.csv"
CONFIG = (
    *("scale=smoke", "datasets=sst5,emotion", "sizes=small,large", "n_train=full", "device=cpu"),
    *("training={all: {epochs: 12, patience: null}}", "checkpoint_seconds=0.3"),
    "cluster={partition: preemptible}",
)
SLURM = ("--profile", "slurm", "--slurm-init-seconds-before-status-checks", "1")
MEAN_PAUSE = 5  # seconds between two events


def start(folder: Path, *flags: str) -> subprocess.Popen[bytes]:
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "snakemake"]
    command += snakemake_arguments([TABLE, *flags, "--config", *CONFIG])
    with (folder / "output.txt").open("ab") as log:
        return subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, start_new_session=True)


def slurm(*command: str) -> list[str]:
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


def running_jobs() -> list[str]:
    return slurm("squeue", "-h", "--states=RUNNING", "--partition=preemptible", "--format=%i")


def kill_worker(job: str) -> bool:
    for line in slurm("scontrol", "listpids", job)[1:]:
        try:
            if b"genvsdisc\0work" in Path(f"/proc/{line.split()[0]}/cmdline").read_bytes():
                os.kill(int(line.split()[0]), signal.SIGKILL)
                return True
        except OSError:  # it has just ended
            continue
    return False


def strike(event: str, controller: subprocess.Popen[bytes], rng: random.Random) -> bool:
    """False if there was nothing to strike."""
    jobs = running_jobs()
    if not jobs:
        return False
    if event == "kill":
        return kill_worker(rng.choice(jobs))
    if event == "cancellation":
        slurm("scancel", rng.choice(jobs))
    elif event == "pre-emption":
        slurm("sbatch", "--partition=main", "--exclusive", "--output=/dev/null", "--wrap=true")
    else:
        os.killpg(controller.pid, signal.SIGKILL)
        controller.wait()
    return True


def contents(folder: Path) -> dict[str, object]:
    """The digest of every file of weights, logits and attacks, and the table."""
    found: dict[str, object] = {TABLE: (folder / TABLE).read_bytes()}
    for stage in ("train", "extract", "attack"):
        for path in folder.glob(f"results/{stage}/*/manifest.json"):
            files = json.loads(path.read_bytes())["files"]
            files.pop("timing.json", None)
            found[f"{stage}/{path.parent.name}"] = files
    return found


def trained_again(folder: Path) -> set[str]:
    """The models that some job began after another had stored them."""
    logs = "".join(path.read_text() for path in folder.glob("logs/*/train/*.txt"))
    stored = re.findall(r"^(\S+ \S+) Stored (train/\S+)", logs, re.MULTILINE)
    begun = re.findall(r"^(\S+ \S+) Building (train/\S+)", logs, re.MULTILINE)
    twice = {name for name, count in Counter(name for _, name in stored).items() if count > 1}
    ends = {name: when for when, name in stored}
    return twice | {name for when, name in begun if when > ends.get(name, when)}


def main(events: int = 200, seed: int = 0) -> None:
    if "GENVSDISC_TEST_SLURM" not in os.environ:
        sys.exit("This kills jobs, so it runs only under tests/slurm/cluster.sh.")
    rng, root, began = random.Random(seed), Path(tempfile.mkdtemp()), time.monotonic()
    os.chdir(root)  # away from the checkout, so that the profile is named by its full path
    print(f"Working in {root}", flush=True)
    if start(root / "quiet").wait():
        sys.exit("The quiet run failed.")
    expected, struck, rounds, resumed = contents(root / "quiet"), Counter[str](), 0, 0
    while struck.total() < events:
        rounds += 1
        folder, failures, before = root / f"round{rounds}", 0, struck.total()
        controller = start(folder, *SLURM)
        while (status := controller.poll()) != 0:
            if status is not None:  # killed, or some job has used all of its retries
                failures = failures + 1 if status > 0 and struck.total() == before else 0
                if failures > 1:
                    sys.exit(f"The run fails with nothing striking it. See {folder}/output.txt.")
                controller, before = start(folder, *SLURM), struck.total()
            time.sleep(rng.expovariate(1 / MEAN_PAUSE))
            event = rng.choice(["kill", "cancellation", "pre-emption", "controller restart"])
            if struck.total() < events and controller.poll() is None:
                struck[event] += strike(event, controller, rng)
        found = contents(folder)
        wrong = {name for name in {*found, *expected} if found.get(name) != expected.get(name)}
        if wrong or trained_again(folder):
            sys.exit(f"In {folder}, these differ: {wrong}. Trained again: {trained_again(folder)}.")
        for path in folder.glob("results/train/*/manifest.json"):
            resumed += json.loads(path.read_bytes())["details"]["resumed_at_step"] > 0
        print(f"Round {rounds} gives the quiet run's results. So far: {dict(struck)}", flush=True)
    models = rounds * sum(name.startswith("train/") for name in expected)
    minutes = (time.monotonic() - began) / 60
    print(f"{models} models, {resumed} of them resumed, none trained twice; {minutes:.0f} minutes.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
