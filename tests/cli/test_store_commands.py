"""plan, status, verify and gc."""

import json
import shutil

import pytest
import torch
from helpers import VOCABULARY, build, cell, replace_in, settings, wait_for
from torch.utils.flop_counter import FlopCounterMode

from genvsdisc.cli import main
from genvsdisc.data.generated import generate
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
    finished, more = ask("plan", "demo"), ask("plan", "figures/fig2.pdf", seeds="[0,1]")
    assert (finished["models"], finished["done"], finished["hours"]) == (10, 10, 0)
    assert (more["models"], more["done"], more["to_build"]["train"]) == (16, 8, 8)
    assert "Did you mean 'seeds'" in ask("plan", status=2, seed=1)
    assert "Did you mean 'demo'" in ask("plan", "dmeo", status=2)


def test_the_rate_is_stated_or_measured_from_the_store(ask, project):
    def plan(**values):
        return ask("plan", "demo", seeds="0,1", device="cpu", **values)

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
        status = ask("status", "demo", seeds="0,1")
    assert [status[state] for state in ("done", "running", "failed", "left")] == [10, 1, 1, 8]
    assert status["failures"] == {failed: "it diverged"}
    assert ask("status", "demo", seeds="0,1")["running"] == 0  # its process has gone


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


@pytest.fixture
def small_paper_grid(project):
    """gc plans every scale, and the whole grid of the largest takes it seconds."""
    replace_in(project.root / "config.yaml", "seeds: [0, 1, 2, 3, 4]", "seeds: [0]")
    replace_in(project.root / "config.yaml", "[128, 256, 512, 1024, 2048, 4096, full]", "[full]")


@pytest.fixture
def only_smoke(monkeypatch):
    monkeypatch.setattr("genvsdisc.cli.gc.SCALES", ("smoke",))


@pytest.mark.usefixtures("only_smoke")
def test_gc_lists_first_and_deletes_only_what_nothing_reaches(ask, project):
    before, store = project.stored(), Store(project.root / "results")
    chosen = settings(results=store.root)
    extra, busy = (Graph(chosen).model(cell(seed=seed)) for seed in (7, 8))
    build(extra, chosen)
    (store.root / "train/notes").mkdir()
    (store.root / busy.folder).mkdir()  # as Snakemake does before the job starts
    with store.lock(busy.folder), store.writing(busy.folder):
        assert ask("gc", scale="quick")["unreachable"] == [extra.folder]
        assert store.has(extra.folder)
        assert ask("gc", "--delete", seeds=7, precision="bf16")["unreachable"] == []
        ask("gc", "--delete")
        assert store.scratch(busy.folder).exists()
    assert project.stored() == before
    assert (store.root / "train/notes").exists()


def test_gc_refuses_a_data_folder_that_is_away_and_verify_a_store_that_is(ask, project):
    assert "Correct the path" in ask("gc", "--delete", status=2, data_dir="unmounted")
    shutil.rmtree(project.root / "results")
    assert "no store" in ask("verify", status=2)


@pytest.mark.usefixtures("small_paper_grid")
def test_gc_spares_a_data_set_that_it_cannot_resolve_and_another_stores_files(
    ask, project, tmp_path
):
    (tmp_path / "data/sst5").mkdir(parents=True)
    generate("train", 5, 200).to_csv(tmp_path / "data/sst5/train.csv")
    chosen = settings(results=project.root / "results", data_dir=tmp_path / "data")
    prepared = build(Graph(chosen).data("sst5"), chosen)
    (tmp_path / "data/sst5/train.csv.bak").touch()
    other = settings(results=tmp_path / "other", roles={"seed": 5})
    linked = build(Graph(other).data("sst2"), other)
    (prepared.parent / linked.name).symlink_to(linked)
    assert "Keep one file" in ask("gc", "--delete", data_dir=tmp_path / "data")["spared"]["sst5"]
    assert prepared.exists()
    assert f"prepare/{linked.name}" in ask("gc", "--delete")["unreachable"]
    assert (linked / "manifest.json").exists()


@pytest.mark.usefixtures("only_smoke")
def test_gc_keeps_what_it_cannot_plan_and_says_why(ask, project):
    (data := project.root / "data/sst2").mkdir(parents=True)
    texts = generate("train", 2, 200)
    texts.to_csv(data / "train.csv")
    texts.assign(shakespearean=texts["text"], genz=texts["text"]).to_csv("ready.csv")
    rewriter = {"backend": "file", "path": "ready.csv"}
    chosen = settings(results=project.root / "results", data_dir=data.parent, rewriter=rewriter)
    graph, styled = Graph(chosen).shortcut, {"dataset": "sst2", "correlation": 0.9}
    wanted, stray = (build(graph.model(cell(seed=seed, **styled)), chosen) for seed in (0, 7))
    given = {"data_dir": "data", "rewriter": json.dumps(rewriter)}
    name = f"train/{stray.name}"
    assert "local files" in ask("gc", "--delete")["kept"][name]
    (project.root / "ready.csv").rename("away.csv")
    assert "ready.csv" in ask("gc", "--delete", **given)["kept"][name]
    (project.root / "away.csv").rename("ready.csv")
    assert ask("gc", "--delete", **given)["unreachable"] == [name]
    assert (wanted.exists(), stray.exists()) == (True, False)


@pytest.mark.usefixtures("only_smoke")
def test_gc_spares_the_plan_of_a_live_run(ask, project):
    project.run("models", seeds=7, **(one := {"paradigms": "ar", "sizes": "small", "n_train": 32}))
    (model,) = ask("gc")["unreachable"]
    store = Store(project.root / "results")
    following = Graph(settings()).logits(cell(seed=7)).folder
    with store.lock(following):  # holds the run between its two jobs
        run = project.start("logits", seeds=7, **one)
        wait_for(lambda: list(store.root.glob(".runs/*.txt")))
        assert "run" in ask("gc", "--delete")["kept"][model]
    run.communicate()
    assert (run.returncode, list(store.root.glob(".runs/*"))) == (0, [])
    assert ask("gc")["unreachable"] == [following, model]


@pytest.mark.parametrize("files", [None, [], {}, {"a": 1}, {"../a": {"bytes": 1, "sha256": ""}}])
def test_a_misshapen_manifest_is_damage(tmp_path, capsys, files):
    (folder := tmp_path / "train/a-0123456789abcdef").mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "files": files}))
    assert main(["verify", "--repair", "--config", f"results={tmp_path}"]) == 0
    assert "1 damaged" in capsys.readouterr().out
    assert len(list(tmp_path.glob(".damaged/train/*/manifest.json"))) == 1
