"""For the tests on the real Slurm that `slurm/cluster.sh` starts. Never on any other."""

import os
import subprocess

import psutil
import pytest
from helpers import LONG_MODEL, wait_for

needs_slurm = pytest.mark.skipif(
    "GENVSDISC_TEST_SLURM" not in os.environ, reason="no test Slurm; `make test-slurm` starts one"
)

SLURM = (
    "tables/table1.csv",
    "--profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks",
    "2",
)
ONE_MODEL = LONG_MODEL | {"checkpoint_seconds": 0.1, "device": "cpu"}


def submitted(project, rule=""):
    """This project's jobs, oldest first."""
    fields = {"id": "%i", "state": "%T", "partition": "%P", "minutes": "%l", "megabytes": "%m"}
    fields |= {"account": "%a", "qos": "%q", "features": "%f", "comment": "%k", "folder": "%Z"}
    command = ["squeue", "-h", "--states=all", "--sort=i", "-o", "|".join(fields.values())]
    lines = subprocess.check_output(command, text=True).splitlines()
    jobs = [dict(zip(fields, line.split("|"), strict=True)) for line in lines]
    mine = [job for job in jobs if job["folder"] == str(project.root)]
    return [job for job in mine if job["comment"].startswith(f"rule_{rule}")]


def pause_in_training(project):
    """Stops the `ar` worker once it has a checkpoint, so that the test cannot come too late.
    Slurm sends SIGCONT before SIGTERM."""
    wait_for(
        lambda: list(project.root.glob("results/.work/train/*-ar-*/checkpoint.safetensors")), 400
    )
    for process in psutil.process_iter(["cmdline", "cwd"]):
        command = process.info["cmdline"] or [""]
        ours = process.info["cwd"] == str(project.root) and command[1:4] == [
            "-m",
            "genvsdisc",
            "work",
        ]
        if ours and "/train/" in command[-1]:
            process.suspend()
            return process, submitted(project, "train")[-1]["id"]
    raise AssertionError("the training ended before it could be paused")


def finish(controller):
    output, _ = controller.communicate(timeout=600)
    assert controller.returncode == 0, output
    return output
