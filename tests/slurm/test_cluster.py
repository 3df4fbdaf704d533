"""Runs on a real Slurm that are interrupted."""

import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import Project, assert_as_if_uninterrupted, wait_for
from slurm_site import ONE_MODEL, SLURM, finish, needs_slurm, pause_in_training, submitted

pytestmark = needs_slurm


@pytest.fixture
def site(tmp_path):
    return Project.create(tmp_path / "project")


def test_a_cancelled_job_resumes_although_the_configuration_is_broken_meanwhile(site, tmp_path):
    controller = site.start(*SLURM, **ONE_MODEL)
    _, job = pause_in_training(site)
    (site.root / "config.yaml").write_text("results: elsewhere\nseeds: [7,")
    subprocess.run(["scancel", job], check=True)
    finish(controller)
    assert [job["state"] for job in submitted(site, "train")] == ["CANCELLED", "COMPLETED"]
    assert assert_as_if_uninterrupted(site, tmp_path)["resumed_at_step"] > 0


def test_a_job_that_hits_its_time_limit_resumes_with_more_time_and_memory(site, tmp_path):
    controller = site.start(*SLURM, **ONE_MODEL)
    _, job = pause_in_training(site)
    minutes = int(submitted(site, "train")[0]["minutes"].split(":")[0])
    subprocess.run(["scontrol", "update", f"JobId={job}", "TimeLimit=1"], check=True)
    finish(controller)
    first, second = submitted(site, "train")
    assert (first["state"], second["state"]) == ("TIMEOUT", "COMPLETED")
    assert int(second["minutes"].split(":")[0]) >= 2 * minutes - 1
    assert int(second["megabytes"].rstrip("M")) > int(first["megabytes"].rstrip("M"))
    assert "Stopped, with a checkpoint" in Path(*site.jobs("train")).read_text()
    assert assert_as_if_uninterrupted(site, tmp_path)["resumed_at_step"] > 0


def test_a_job_that_is_preempted_requeued_and_held_resumes(site, tmp_path):
    """The one token stands for a full node: a job of a higher tier must take it from ours."""
    flags = ("--default-resources", "gres='token:1'")
    controller = site.start(*SLURM, *flags, cluster="{partition: preemptible}", **ONE_MODEL)
    pause_in_training(site)
    subprocess.run(
        ["sbatch", "--gres=token:1", "--mem=10", "-o/dev/null", "--wrap=true"], check=True
    )

    def second_job():
        jobs = submitted(site, "train")
        return len(jobs) == 2 and jobs[1]["state"] == "RUNNING" and jobs[1]["id"]

    job = wait_for(second_job)
    subprocess.run(["scontrol", "requeue", job], check=True)
    wait_for(lambda: submitted(site, "train")[1]["state"] == "PENDING")
    # The node revokes a requeued job's credential, and refuses a new one from the same second.
    time.sleep(1.1)
    subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], check=True)
    wait_for(second_job)
    subprocess.run(["scontrol", "requeuehold", job], check=True)
    finish(controller)
    first, second, third = submitted(site, "train")
    assert (first["state"], third["state"]) == ("PREEMPTED", "COMPLETED")
    assert first["minutes"] == second["minutes"] != third["minutes"]  # pre-emption cost no retry
    assert assert_as_if_uninterrupted(site, tmp_path)["resumed_at_step"] > 0


def test_a_killed_controller_is_restarted_and_no_model_is_trained_twice(site, tmp_path):
    values = ONE_MODEL | {"paradigms": "disc,ar"}
    first = site.start(*SLURM, **values)
    worker, _ = pause_in_training(site)
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()

    second = site.start(*SLURM, **values)
    wait_for(lambda: any("Waiting for" in log.read_text() for log in site.jobs("wait")), 400)
    wait_for(lambda: site.stored("train"), 400)  # `disc` need not wait
    assert not any("-ar-" in job["comment"] for job in submitted(site, "train")[1:])
    before = sum(psutil.Process(second.pid).cpu_times()[:2])
    time.sleep(10)
    assert sum(psutil.Process(second.pid).cpu_times()[:2]) - before < 2  # it does not spin
    worker.resume()
    finish(second)
    assert sum(log.read_text().count("Building train/") for log in site.jobs("train")) == 2
    assert assert_as_if_uninterrupted(site, tmp_path)["resumed_at_step"] == 0
