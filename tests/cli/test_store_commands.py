"""plan, status and verify."""

import json
import shutil

import pytest
import torch
from helpers import VOCABULARY, cell, settings
from torch.utils.flop_counter import FlopCounterMode

from genvsdisc.cli import main
from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.models import paradigms
from genvsdisc.pipeline.planning.cost import Workload
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.folders import Store


@pytest.fixture
def ask(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)

    def ask(*arguments, status=0, **values):
        pairs = [f"{key}={value}" for key, value in ({"scale": "smoke"} | values).items()]
        assert main([*arguments, "--json", "--config", *pairs]) == status
        captured = capsys.readouterr()
        return captured.err if status == 2 else json.loads(captured.out)

    return ask


@pytest.mark.slow
def test_plan_counts_the_papers_grid_with_shared_models_once(ask):
    plan = ask("plan", "tables/grid.csv", "figures/fig2.pdf", "--profile", "slurm", scale="auto")
    assert (plan["scale"], plan["models"], plan["done"]) == ("paper", 5 * 3 * 7 * 9 * 5, 0)
    assert plan["gpu_hours"] > 0
    # Float32 weights: 3 sizes of 1,575 models, with BERT's or GPT-2's vocabulary.
    assert plan["disk_gb"] == pytest.approx(4 * 1575 * (0.003 + 0.027 + 0.118), rel=0.05)
    everything = ask("plan", "membership", scale="paper", keep_weights="false")
    # Beside the grid: no early stopping, GPT-2 Large and XL, and pretrained.
    assert everything["models"] == 4725 + 4 * 9 * 7 * 5 + 2 * 2 * 5 * 2 * 5 + 2 * 7 * 5
    assert everything["disk_gb"] < 10


def test_plan_sees_what_is_stored(ask):
    finished, more = ask("plan", "highlights"), ask("plan", "figures/fig2.pdf", seeds="[0,1]")
    assert (finished["models"], finished["done"], finished["hours"]) == (10, 10, 0)
    assert (more["models"], more["done"], more["to_build"]["train"]) == (16, 8, 8)
    assert "Did you mean 'seeds'" in ask("plan", status=2, seed=1)
    assert "Did you mean 'demo'" in ask("plan", "dmeo", status=2)


def test_the_rate_is_stated_or_measured_from_the_store(ask, project):
    def plan(**values):
        return ask("plan", "highlights", seeds="0,1", device="cpu", **values)

    stated = plan()
    assert "stated" in stated["rate"]
    for path in project.root.glob("results/train/*/manifest.json"):
        manifest = json.loads(path.read_text())
        manifest["details"]["training_seconds"] = 3600
        path.write_text(json.dumps(manifest))
    measured = plan()
    assert "measured on 10 stored models" in measured["rate"]
    assert measured["core_hours"] == pytest.approx(10, rel=0.05)  # seed 1 takes as long as seed 0
    assert plan(gflops=7)["rate"].startswith("7 GFLOP/s")


def test_estimated_flops_are_what_torch_counts(monkeypatch):
    monkeypatch.setattr("genvsdisc.models.kernels.products.NUMPY_IS_FASTER", False)
    chosen = settings(scale="paper")
    load = Workload.of(Graph(chosen).model(cell(size="medium", n_train=128)))
    vocabulary = Vocabulary(load.vocabulary_size, 5, VOCABULARY.max_length)
    model = paradigms.build("ar", load.spec.architecture, load.spec.recipe, vocabulary).eval()
    row = Row(0, torch.zeros(int(load.tokens) - 2, dtype=int).numpy(), 0)
    with FlopCounterMode(display=False) as counter:
        model.classify([row])
    assert counter.get_total_flops() == pytest.approx(5 * load.forward_flops(1.0), rel=0.03)


def test_status_tells_done_running_failed_and_left(ask, project):
    store, graph = Store(project.root / "results"), Graph(settings())
    running, failed = (
        graph.model(cell(paradigm=p, size="large", seed=1)).folder for p in ("ar", "mlm")
    )
    store.note_failure(failed, "it diverged")
    with store.lock(running), store.writing(running):
        status = ask("status", "highlights", seeds="0,1")
    assert [status[state] for state in ("done", "running", "failed", "left")] == [10, 1, 1, 8]
    assert status["failures"] == {failed: "it diverged"}
    assert ask("status", "highlights", seeds="0,1")["running"] == 0  # its process has gone


def test_a_corrupted_file_is_found_refused_and_rebuilt_without_training(ask, project):
    assert ask("verify")["damaged"] == {}
    models = project.stored("train")
    logits = next(project.root.glob("results/extract/*-ar-*-n32-*/ar.parquet"))
    whole = logits.read_bytes()
    logits.write_bytes(whole[:500] + bytes([whole[500] ^ 1]) + whole[501:])
    change = {"paradigms": "ar", "n_train": 32, "attack": "{trees: 5}"}
    assert "genvsdisc verify --repair" in project.run("tables/table1.csv", ok=False, **change)
    assert list(ask("verify", status=1)["damaged"]) == [f"extract/{logits.parent.name}"]
    ask("verify", "--repair")
    project.run("tables/table1.csv", **change)
    assert logits.read_bytes() == whole
    assert project.stored("train") == models


def test_a_store_that_is_away_is_refused(ask, project):
    shutil.rmtree(project.root / "results")
    assert "no store" in ask("verify", status=2)


@pytest.mark.parametrize("files", [None, [], {}, {"a": 1}, {"../a": {"bytes": 1, "sha256": ""}}])
def test_a_misshapen_manifest_is_damage(tmp_path, capsys, files):
    (folder := tmp_path / "train/a-0123456789abcdef").mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "files": files}))
    assert main(["verify", "--repair", "--config", f"results={tmp_path}"]) == 0
    assert "1 damaged" in capsys.readouterr().out
    assert len(list(tmp_path.glob(".damaged/train/*/manifest.json"))) == 1
