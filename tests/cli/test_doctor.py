"""`genvsdisc doctor` with no cluster. tests/slurm has it on one."""

import json
import shutil
from types import SimpleNamespace

import huggingface_hub
import pytest
from helpers import unknown_revision

from genvsdisc.cli import main
from genvsdisc.doctor import site


@pytest.fixture
def doctor(tmp_path, monkeypatch, capsys, warm_python):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.executable", str(warm_python))

    def run(*arguments):
        status = main(["doctor", "figures/fig2.pdf", "--json", *arguments])
        report = json.loads(capsys.readouterr().out)
        failed = {c["name"]: c["remedy"] for c in report["checks"] if not c["ok"]}
        assert status == bool(failed) == (not report["ok"])
        assert not list(tmp_path.iterdir())
        return failed

    return run


def test_a_sound_machine_passes_and_a_missing_gpu_does_not(doctor):
    assert doctor("--config", "device=cpu") == {}
    assert "device=cpu" in doctor("--config", "device=cuda")["GPU"]


def test_each_failure_names_its_remedy(doctor, monkeypatch):
    def dataset_info(name, **options):
        raise unknown_revision() if name == "SetFit/sst5" else ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "dataset_info", dataset_info)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url, **options: None)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1e6))
    monkeypatch.setattr(shutil, "which", lambda name: None)
    failed = doctor("--profile", "slurm", "--config", "datasets=sst5,imdb", "seeds=0")
    assert set(failed) == {"disk", "download of sst5", "download of imdb", "Slurm"}
    assert "keep_weights=false" in failed["disk"]
    assert "revisions.sst5" in failed["download of sst5"]
    assert "data_dir" in failed["download of imdb"]
    assert "login node" in failed["Slurm"]


def test_a_failed_launch_is_not_blamed_on_the_installation(tmp_path):
    (tmp_path / "7.txt").write_text("Error running slurm prolog: 1")
    (check,) = site._result("LAUNCH_FAILED", tmp_path / "7.txt", 100)
    assert (check.name, check.ok) == ("node", False)
    assert "administrators" in check.remedy
