"""Stores that are merged, handed on, or short of disk."""

import resource
import shutil
import subprocess
import sys

import pytest
from helpers import HIGHLIGHT_FILES, build, cell, settings

from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.jobs import JobFile, Order
from genvsdisc.store.folders import WEIGHTS, Store


@pytest.mark.slow
def test_the_logits_alone_redraw_everything(finished, empty):
    shutil.copytree(finished.root / "results/extract", empty.root / "results/extract")
    empty.run("highlights")
    stages = {"attack", "simulate", "aggregate", "draw"}
    assert empty.rules_run() == stages
    for file in HIGHLIGHT_FILES:
        assert empty.read(file) == finished.read(file)


@pytest.mark.slow
def test_stores_merge_by_copying(project, tmp_path):
    chosen = settings(results=tmp_path / "other")
    build(Graph(chosen).attack(cell(size="large", seed=1)), chosen)
    subprocess.run(["cp", "-r", f"{chosen.results}/.", project.root / "results"], check=True)
    jobs, store = project.jobs(), Store(project.root / "results")
    project.run("tables/table1.csv", paradigms="ar", n_train=32, seeds="0,1")
    assert project.rules_run(jobs) == {"aggregate", "draw"}
    assert not any(map(store.damage, store.listed()))


@pytest.mark.slow
def test_dropped_weights_are_trained_again_only_on_request(empty):
    one = {"paradigms": "diff", "n_train": 32, "keep_weights": "false"}
    empty.run("tables/table1.csv", **one)
    models, store = empty.stored("train"), Store(empty.root / "results")
    assert not list(empty.root.glob("results/**/*.safetensors"))
    assert not any(map(store.damage, store.listed()))

    assert "retrain=true" in empty.run("tables/table1.csv", ok=False, noise_draws=3, **one)
    assert empty.stored("train") == models
    empty.run("tables/table1.csv", noise_draws=3, retrain="true", **one | {"keep_weights": "true"})
    (folder,) = models
    assert store.has_weights(folder)
    assert empty.stored("train")[folder]["files"][WEIGHTS] == models[folder]["files"][WEIGHTS]


@pytest.mark.slow
def test_a_write_that_the_kernel_refuses_stores_nothing(tmp_path):
    """A limit on file size fails the write part-way, as a full disk does, and needs no root."""
    chosen = settings(results=tmp_path / "results")
    node, store = Graph(chosen).model(cell()), Store(chosen.results)
    build(node.upstream["tokens"], chosen)
    job = tmp_path / "job.json"
    job.write_text(JobFile(orders=(Order.of(node),), execution=chosen.execution).model_dump_json())
    run = subprocess.run(
        [sys.executable, "-m", "genvsdisc", "work", "--log", job.with_suffix(".log"), "done"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "Free some space" in job.with_suffix(".log").read_text()
    assert "Traceback" not in run.stderr + job.with_suffix(".log").read_text()
    assert not (chosen.results / node.folder).exists()
    build(node, chosen)
    assert store.damage(node.folder) is None
    assert store.failure(node.folder) is None
