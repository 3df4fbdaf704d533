import json
import shlex
import shutil

import pytest
from helpers import build, cell, settings, wait_for

from genvsdisc.cli import main
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.folders import Store

CHEAP = ("attack", "evaluate", "aggregate", "draw")


@pytest.fixture
def gc(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)

    def gc(*arguments, status=0):
        assert main(["gc", "--json", *map(str, arguments)]) == status
        captured = capsys.readouterr()
        return captured.err if status else json.loads(captured.out)

    return gc


@pytest.fixture
def chosen(project):
    return settings(results=project.root / "results")


def test_no_model_goes_unnamed_whatever_the_configuration_says(gc, project, chosen):
    build(Graph(chosen).logits(cell(seed=7)), chosen)
    orphan = Graph(chosen).data("sst2")
    build(orphan, chosen)
    before = project.stored()
    cheap = {folder for folder in before if folder.startswith(CHEAP)} | {orphan.folder}
    text = (project.root / "config.yaml").read_text()
    (project.root / "config.yaml").write_text("scale: nonsense")
    assert (set(gc()["unreachable"]), project.stored()) == (cheap, before)
    gc("--delete")
    assert project.stored() == {f: m for f, m in before.items() if f not in cheap}
    (project.root / "config.yaml").write_text(text)
    jobs = project.jobs()
    project.run("tables/table1.csv", paradigms="ar")
    assert project.rules_run(jobs) <= {*CHEAP, "publish"}


def test_the_listing_tells_models_apart_and_its_command_can_be_pasted(gc, project, capsys):
    shutil.move("results", "my store")
    assert main(["gc", "--config", "results=my store"]) == 0
    listing = capsys.readouterr().out
    assert listing.count("learning_rate=0.01") == listing.count(" old\n") == 10
    assert main([*shlex.split(listing.rpartition(": genvsdisc ")[2]), "--delete"]) == 0
    assert len(project.stored("train", "my store")) == 9
    assert "results" in gc("--delete", "--config", "reslts=my store", status=2)


def test_only_what_is_named_goes_and_a_wrong_name_deletes_nothing(gc, project):
    before = project.stored()
    model, about = next(iter(gc()["models"].items()))
    for wrong in ("results", "results/train", "tables", f"elsewhere/{model}", f"{model}/.."):
        assert "nothing was deleted" in gc("--delete", model, wrong, status=2)
    assert (gc(model)["unreachable"], project.stored()) == ([model], before)
    gc("--delete", f"results/{model}/", project.root / "results" / about["logits"][0])
    assert before.keys() - project.stored().keys() == {model, *about["logits"]}
    gc("--delete")
    # Its attack could not be made again without training.
    assert about["logits"][0] in {
        m["upstream"]["logits"] for m in project.stored("attack").values()
    }


def test_checkpoints_damaged_models_and_the_users_files_stay(gc, project, chosen, tmp_path):
    store, graph = Store(chosen.results), Graph(chosen)
    begun = graph.model(cell(dataset="sst2"))
    tokens = build(begun.upstream["tokens"], chosen)
    store.scratch(begun.folder).mkdir(parents=True)
    aside = store.set_aside(next(iter(project.stored("train"))))
    notes = store.root / next(iter(project.stored("draw"))) / "notes.txt"
    notes.touch()
    (copying := store.root / "attack/half-copied-0123456789abcdef").mkdir()
    (copying / "attacks.json").touch()
    other = settings(results=tmp_path / "other")
    linked = build(Graph(other).data("emotion"), other)
    (store.root / "prepare" / linked.name).symlink_to(linked)
    assert f"prepare/{linked.name}" in gc("--delete")["unreachable"]
    kept = (tokens, store.scratch(begun.folder), aside, notes, copying, linked / "manifest.json")
    assert all(path.exists() for path in kept)


def test_what_a_live_run_needs_stays_even_if_it_is_named(gc, project, chosen):
    one = {"seeds": 7, "paradigms": "ar", "sizes": "small", "n_train": 32}
    store, logits = Store(chosen.results), Graph(chosen).logits(cell(seed=7))
    build(model := logits.upstream["model"], chosen)
    with store.lock(logits.folder):  # holds the run before its only job
        run = project.start("logits", **one)
        wait_for(lambda: list(store.root.glob(".runs/*.txt")))
        assert "has not ended" in gc("--delete", model.folder, status=2)
    run.communicate()
    assert (run.returncode, list(store.root.glob(".runs/*"))) == (0, [])
    assert gc("--delete", model.folder)["unreachable"] == [model.folder]
