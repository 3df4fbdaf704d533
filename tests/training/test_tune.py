import json
import shutil

import pytest
from helpers import build, cell, settings

from genvsdisc.config.axes import Axes
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.planning.selection import cells, select
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import walk


def test_the_search_is_the_papers_and_runs_once_per_data_set_paradigm_and_size():
    chosen = settings(
        scale="paper", tune=True, datasets="sst5,imdb", paradigms="ar,diff", sizes="small"
    )
    graph = Graph(chosen)
    searches = [
        n for n in walk(map(graph.model, cells(select(chosen, Axes())))) if n.spec.stage == "tune"
    ]
    assert len(searches) == 2  # diffusion's settings are fixed
    recipes = [trial.spec.recipe for trial in searches[0].upstream.values()]
    assert len({(r.learning_rate, r.batch_size) for r in recipes}) == 5 * 4


def test_the_best_trial_on_validation_sets_the_recipe_and_is_not_trained_again(tmp_path):
    search = {"learning_rates": [1e-7, 1e-2], "batch_sizes": [8]}
    chosen = settings(results=tmp_path, tune=True, search=search, keep_weights=False)
    graph, store = Graph(chosen), Store(tmp_path)
    other = build(graph.model(cell(paradigm="disc", size="medium", seed=1)), chosen)
    summary = json.loads((other / "model.json").read_text())
    assert (summary["learning_rate"], summary["batch_size"]) == (1e-2, 8)
    assert not (tmp_path / "extract").exists()  # no test row was looked at

    loser, winner = graph.tuning("sst5", "disc", "medium").upstream.values()
    assert not store.has_weights(loser.folder)
    weights = (tmp_path / winner.folder / "weights.safetensors").read_bytes()
    twin = build(graph.model(cell(paradigm="disc", size="medium", n_train="full")), chosen)
    assert (twin / "weights.safetensors").read_bytes() == weights
    assert "copy_of" in json.loads((twin / "manifest.json").read_text())["details"]
    assert not store.has_weights(winner.folder)


def test_tuning_neither_repeats_nor_strips_the_untuned_grid(tmp_path):
    """The smoke scale's own recipe, 1e-2 and 16, is one of its two candidates."""
    plain, tuning = (settings(results=tmp_path, tune=t, keep_weights=False) for t in (False, True))
    where, store = cell(paradigm="disc", size="medium", seed=1), Store(tmp_path)
    untuned = Graph(plain).model(where)
    build(untuned, plain)
    tuned = build(Graph(tuning).model(where), tuning)
    details = json.loads((tuned / "manifest.json").read_text())["details"]
    assert details["copy_of"] == untuned.folder.removeprefix("train/")
    assert store.has_weights(untuned.folder)

    store.drop_weights(untuned.folder)
    shutil.rmtree(tuned)
    with pytest.raises(UserError, match="retrain=true"):
        build(Graph(tuning).model(where), tuning)

    losing = settings(
        results=tmp_path / "b",
        tune=True,
        keep_weights=False,
        training={"disc": {"learning_rate": 1e-3}},
    )
    search = Graph(losing).tuning("sst5", "disc", "medium")
    build(search, losing)
    assert Store(losing.results).has_weights(search.upstream["0"].folder)
