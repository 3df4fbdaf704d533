"""What sites ask for and limit, on a real Slurm."""

import json
import subprocess
import sys

import pytest
from helpers import Project
from slurm_site import SLURM, needs_slurm, submitted

pytestmark = needs_slurm

NAMES = "account: lab, qos: long, partition: accelerated, cpu_partition: main, constraint: fast"


@pytest.fixture
def site(tmp_path):
    return Project.create(tmp_path / "project")


def test_under_a_submit_limit_and_with_no_profile_the_numbers_are_a_local_runs(site, tmp_path):
    subset = {"paradigms": "par,diff", "n_train": 32, "device": "cpu"}
    flags = ("--executor", "slurm", *SLURM[3:], "--retries", "0")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SQUEUE_PARTITION", "short")  # which would hide every job
        output = site.run(SLURM[0], *flags, cluster="{account: limited}", **subset)
    assert "AssocMaxSubmitJobLimit" in output
    assert {job["state"] for job in submitted(site)} == {"COMPLETED"}
    assert len(submitted(site, "train")) == 1  # it has both models, and scores them
    local = Project.create(tmp_path / "local")
    local.run(SLURM[0], **subset)
    assert site.read(SLURM[0]) == local.read(SLURM[0])
    assert site.stored().keys() == local.stored().keys()


@pytest.mark.parametrize("gpu", ["gpu_type: place-holder", "gres: 'gpu:place-holder:1'"])
def test_only_models_get_a_gpu_and_fail_at_once_if_they_cannot_use_it(site, gpu):
    values = {"paradigms": "ar", "n_train": 32, "cluster": f"{{{NAMES}, {gpu}, max_jobs: 1}}"}
    output = site.run("attacks", *SLURM[1:], "--retries", "0", ok=False, sizes="small", **values)
    assert "to run on a GPU" in output
    assert "device=cpu" in output
    assert not site.stored("train")
    assert not list(site.root.glob("results/train/*/done"))
    for job in submitted(site):
        shown = subprocess.check_output(["scontrol", "show", "job", job["id"]], text=True)
        model = "rule_train" in job["comment"]
        assert ("TresPerNode" in shown) == (model and "gres" in gpu)
        assert ("gpu:place-holder:1" in shown) == model
        assert job["partition"] == ("accelerated" if model else "main")
        assert (job["account"], job["qos"], job["features"] == "fast") == ("lab", "long", model)


def test_a_model_that_fails_holds_up_nothing_else_in_its_bundle(site):
    values = {"paradigms": "disc,ar", "sizes": "small", "n_train": 32, "device": "cpu"}
    values["training"] = "{ar: {learning_rate: 1e30}}"
    output = site.run(*SLURM, "--retries", "1", ok=False, **values)
    assert output.count("Error in train/sst5-ar-") == 1
    assert "diverged" in output
    assert len(submitted(site, "train")) == 2  # one bundle, and its retry
    assert [name.split("-")[1] for name in site.stored("attack")] == ["disc"]
    markers = site.root.glob("results/*/*/done")
    assert all(marker.with_name("manifest.json").exists() for marker in markers)


def doctor(site, *config):
    command = [sys.executable, "-m", "genvsdisc", "doctor", "demo", "--profile", "slurm", "--json"]
    command += ["--wait", "300", "--config", "scale=smoke", *config]
    done = subprocess.run(command, cwd=site.root, env=site.environment, capture_output=True)
    report = json.loads(done.stdout)
    assert done.returncode == (not report["ok"])
    assert not list(site.root.glob(".doctor*"))
    failed = {check["name"]: check["remedy"] for check in report["checks"] if not check["ok"]}
    return {check["name"] for check in report["checks"]}, failed


def test_the_doctor_finds_that_the_gpu_cannot_be_used_and_nothing_else(site):
    names, failed = doctor(site, f"cluster={{{NAMES}, gpu_type: place-holder}}")
    assert {"disk", "MinJobAge", "CPU jobs: locks", "GPU jobs: store", "GPU jobs: limits"} <= names
    assert list(failed) == ["GPU jobs: GPU"]
    assert "device=cpu" in failed["GPU jobs: GPU"]


def test_the_doctor_names_the_key_to_change(site):
    for key in ("account", "qos", "partition", "constraint", "gpu_type"):
        _, failed = doctor(site, f"cluster={{{key}: wrong, cpu_partition: wrong}}")
        assert f"cluster.{key}" in failed["GPU jobs: submission"]
    _, failed = doctor(site, "device=cpu", "cluster={partition: short}")
    assert list(failed) == ["CPU jobs: limits"]
    assert "cluster.max_hours" in failed["CPU jobs: limits"]
