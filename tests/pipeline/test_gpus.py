"""A workstation's GPUs, with a script in the place of nvidia-smi."""

import os
import re

import pytest
from helpers import settings

from genvsdisc.pipeline.planning.machine import Machine
from genvsdisc.pipeline.running import gpus
from genvsdisc.store.folders import Store


@pytest.fixture(autouse=True)
def three_gpus(tmp_path, monkeypatch):
    script = tmp_path / "bin/nvidia-smi"
    script.parent.mkdir()
    script.write_text("#!/bin/sh\nprintf '0\\n1\\n2\\n'\n")
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # so that it is restored afterwards
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")


@pytest.mark.parametrize(
    ("visible", "devices"),
    [(None, "0 1 2"), ("2,0", "2 0"), ("GPU-ab12", "GPU-ab12"), ("1,-1,0", "1"), ("", "")],
)
def test_the_gpus_are_those_that_cuda_would_see(visible, devices, monkeypatch):
    monkeypatch.setattr("genvsdisc.pipeline.planning.machine.torch_is_cpu_only", lambda: False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    machine = Machine.detect(settings(), 8, cluster=False)
    assert (machine.devices, machine.gpu) == (tuple(devices.split()), bool(devices))
    assert not Machine.detect(settings(device="cpu"), 8, cluster=False).devices


def test_jobs_at_once_get_a_gpu_each_and_give_it_back(tmp_path):
    store, devices = Store(tmp_path), ("4", "7")
    with gpus.one_of(devices, store):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "4"
        with gpus.one_of(devices, store):
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "7"
    with gpus.one_of(devices, store):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "4"


@pytest.mark.slow
def test_the_usual_command_runs_a_job_on_each_gpu(empty):
    """No GPU is there, so each job fails once it has taken its own."""
    flags = ("models", "--cores", "6", "--keep-going", "-p")
    output = empty.run(
        *flags, ok=False, device="cuda", sizes="small", n_train=32, paradigms="ar,par,disc"
    )
    assert "on 3 GPUs" in output
    assert re.search(r"Provided resources: gpu\D+3", output)
    logs = [log.read_text() for log in empty.jobs("train")]
    assert len(logs) == 3
    assert all(re.search("Using GPU [012]", log) and "device=cpu" in log for log in logs)
