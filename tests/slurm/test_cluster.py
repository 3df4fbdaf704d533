"""The workflow on the real Slurm that `cluster.sh` starts. Never on any other."""

import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import LONG_MODEL, Project, assert_as_if_uninterrupted, wait_for

pytestmark = pytest.mark.skipif(
    "GENVSDISC_TEST_SLURM" not in os.environ, reason="no test Slurm; `make test-slurm` starts one"
)

SLURM = (
    "tables/table1.csv",
    "--profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks",
    "2",
)
ONE_MODEL = LONG_MODEL | {"checkpoint_seconds": 0.1}


@pytest.fixture
def site(tmp_path):
    return Project.create(tmp_path / "project")


def submitted(project, rule=""):
    """This project's jobs, oldest first."""
    fields = {"id": "%i", "state": "%T", "partition": "%P", "minutes": "%l", "megabytes": "%m"}
    fields |= {"comment": "%k", "folder": "%Z"}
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
        if ours and "/train/sst5-ar-" in command[-1]:
            process.suspend()
            running = [j for j in submitted(project, "train") if "sst5-ar-" in j["comment"]]
            return process, running[-1]["id"]
    raise AssertionError("the training ended before it could be paused")


def finish(controller):
    output, _ = controller.communicate(timeout=600)
    assert controller.returncode == 0, output
    return output


def test_the_numbers_are_those_of_a_local_run_and_only_models_get_a_gpu(site, tmp_path):
    subset = {"paradigms": "par,diff", "n_train": 32}
    names = "{partition: accelerated, cpu_partition: main, gpu_type: placeholder}"
    site.run(*SLURM, cluster=names, **subset)
    local = Project.create(tmp_path / "local")
    local.run(SLURM[0], **subset)
    assert site.read(SLURM[0]) == local.read(SLURM[0])
    assert site.stored().keys() == local.stored().keys()

    jobs = submitted(site)
    assert {job["comment"].split("_")[1] for job in jobs} == {"train", "extract", "attack"}
    for job in jobs:
        shown = subprocess.check_output(["scontrol", "show", "job", job["id"]], text=True)
        model = "rule_attack" not in job["comment"] and "blind" not in job["comment"]
        assert ("gpu:placeholder:1" in shown) == model
        assert job["partition"] == ("accelerated" if model else "main")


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


def test_a_preempted_job_resumes(site, tmp_path):
    controller = site.start(*SLURM, **ONE_MODEL)
    _, job = pause_in_training(site)
    subprocess.run(["scontrol", "requeue", job], check=True)
    wait_for(lambda: submitted(site, "train")[0]["state"] == "PENDING")
    subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], check=True)
    finish(controller)
    assert assert_as_if_uninterrupted(site, tmp_path)["resumed_at_step"] > 0


def test_a_killed_controller_is_restarted_and_no_model_is_trained_twice(site, tmp_path):
    values = ONE_MODEL | {"paradigms": "disc,ar"}
    first = site.start(*SLURM, **values)
    worker, _ = pause_in_training(site)
    finished = wait_for(lambda: site.stored("train"), 400)
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()

    second = site.start(*SLURM, **values)
    wait_for(lambda: any("Waiting for" in log.read_text() for log in site.jobs("wait")), 400)
    assert len(submitted(site, "train")) == 2  # the wait holds no GPU
    worker.resume()
    assert "2 needed, 1 to train" in finish(second)
    assert finished.items() <= site.stored("train").items()
    assert sum(log.read_text().count("Building") for log in site.jobs("train")) == 2
    assert assert_as_if_uninterrupted(site, tmp_path)["resumed_at_step"] == 0
