import numpy as np
import pandas as pd
import pytest
import torch
from helpers import build, settings
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from genvsdisc.data.rows import equal_weights
from genvsdisc.papers.shortcut.specs import ToyRemediesSpec
from genvsdisc.store.keys import Node
from genvsdisc.training.defences import balanced, group_dro, last_layer


def test_every_group_is_drawn_equally_often():
    groups = [np.arange(990), np.arange(990, 1000)]
    rows, drawn = balanced.draw(groups, 4000, np.random.default_rng(0))
    assert ((rows >= 990) == drawn).all()
    assert drawn.mean() == pytest.approx(0.5, abs=0.03)


def test_a_rows_weight_is_how_often_balanced_sampling_draws_it_even_if_groups_overlap():
    groups = [np.arange(7), np.arange(5, 8), np.array([7])]
    rows, _ = balanced.draw(groups, 20_000, np.random.default_rng(0))
    np.testing.assert_allclose(equal_weights(groups, 8), np.bincount(rows) / 2500, rtol=0.1)


def test_group_dro_follows_the_conditional_loss_and_not_the_texts_entropy():
    logits = np.log([[0.9, 0.1], [0.9, 0.1], [0.4, 0.6], [0.4, 0.6]])
    logits[:2] -= 100  # the first group's texts are far harder to write
    groups, log_q = np.array([0, 0, 1, 1]), np.zeros(2)
    weights = group_dro.reweigh(log_q, logits, np.zeros(4, int), groups, step_size=1)
    q = np.array([1 / 0.9, 1 / 0.4])
    np.testing.assert_allclose(weights, (2 * q / q.sum())[groups])


@pytest.mark.parametrize("classes", [2, 3])
def test_the_last_layer_becomes_a_logistic_regression_on_balanced_rows(classes):
    rng = np.random.default_rng(0)
    labels = np.arange(60) % classes
    features, layer = 5 + 3 * rng.normal(labels[:, None], size=(60, 4)), torch.nn.Linear(4, classes)
    last_layer.refit(layer, features, labels, [np.arange(45), np.arange(45, 60)], penalty=2)
    repeated = np.r_[:45, np.repeat(np.r_[45:60], 3)]  # 90 rows, where ours weigh 60 in all
    peer = LogisticRegression(C=60 / 90 / 2).fit(scale(features)[repeated], labels[repeated])
    ours = layer(torch.from_numpy(features).float()).softmax(1).detach()
    np.testing.assert_allclose(ours, peer.predict_proba(scale(features)), atol=1e-3)


@pytest.mark.slow
def test_on_the_toy_each_remedy_nears_the_best_worst_group(tmp_path):
    toys = settings(scale="quick").shortcut.toys
    recipe = toys.mlp.recipe.model_copy(update={"learning_rate": 5e-3, "epochs": 120})
    point = toys.mlp.base.model_copy(update={"width": 32})
    spec = ToyRemediesSpec(data=toys.data, recipe=recipe, point=point, seed=0)
    folder = build(Node.of(spec, "toy"), settings(results=tmp_path))
    results = pd.read_parquet(folder / "results.parquet").set_index(["model", "recipe"])
    worst, best = results["worst_group_accuracy"], norm.cdf(0.75 / 0.6)
    assert worst["core_only", "default"] == pytest.approx(best, abs=0.025)
    assert worst["mlp", "default"] < 0.7
    remedied = worst.drop("default", level="recipe")
    assert len(remedied) == 8
    assert remedied.between(0.75, best + 0.01).all(), remedied
