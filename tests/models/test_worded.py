"""Labels as words, against the stock GPT-2 run on each whole sequence."""

import numpy as np
import pytest
import torch
from helpers import VOCABULARY, build, cell, random_model, random_rows, saved_models, settings
from safetensors.torch import load_file
from scipy.special import softmax
from transformers import GPT2LMHeadModel

from genvsdisc import api
from genvsdisc.bench.stock import stock_copy
from genvsdisc.errors import UserError
from genvsdisc.models.paradigms.worded import worded
from genvsdisc.models.prior import balancing, fitted_log_prior
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.specs.training import ExtractSpec

START, END = VOCABULARY.start, VOCABULARY.separator


@torch.no_grad()
def log_p(stock, given, scored):
    ids = torch.tensor([*given, *scored])
    each = stock(ids[None]).logits[0, :-1].log_softmax(1).gather(1, ids[1:, None])
    return each[len(given) - 1 :].sum().item()


def test_ar_scores_the_text_after_each_prompt_and_trains_on_the_text_alone():
    plain, prompts, rows = random_model("ar"), [[1, 2, 3], [1, 4, 5, 3], [6]], random_rows()
    stock, model = stock_copy(GPT2LMHeadModel, plain), worded(plain, prompts)
    expected = np.array(
        [[log_p(stock, [START, *p], [*row.tokens, END]) for p in prompts] for row in rows]
    )
    np.testing.assert_allclose(model.classify(rows), expected - np.log(3), atol=2e-4)
    loss = model.map_batches([model.example(rows[0], None)], lambda batch: model.loss(batch)[None])
    assert loss.item() == pytest.approx(-expected[0, rows[0].label], abs=2e-4)


@pytest.mark.parametrize(
    ("spellings", "ending", "passes"),
    [([[3], [4], [5]], [], 1), ([[3, 4], [3, 5], [6]], [], 2), ([[3], [3, 5], [6]], [END], 3)],
)
def test_par_scores_each_spelling_after_the_text(spellings, ending, passes):
    plain, cue, rows = random_model("par"), [1, 2], random_rows()
    stock, model = stock_copy(GPT2LMHeadModel, plain), worded(plain, [cue + s for s in spellings])
    found = model.scores(rows, ExtractSpec(noise_draws=None))
    for index, row in enumerate(rows):
        text = [*row.tokens, *cue]
        own = [log_p(stock, [START, *text], s + ending) for s in spellings]
        joint = [log_p(stock, [START], text + s + ending) for s in spellings]
        np.testing.assert_allclose(found["par"].logits[index], own, atol=2e-4)
        np.testing.assert_allclose(found["par_kpass"].logits[index], joint, atol=2e-4)
    np.testing.assert_allclose(model.classify(rows), found["par"].logits, atol=1e-5)
    assert model.passes_to_classify == passes


def test_names_that_read_alike_are_refused():
    with pytest.raises(UserError, match="Rename one"):
        worded(random_model("ar"), [[1], [2], [1]])


@pytest.mark.parametrize("balanced", [False, True])
def test_the_fitted_prior_is_bayes_with_the_prompts_bias_removed(balanced):
    rng, shares, bias = np.random.default_rng(0), np.array([0.6, 0.3, 0.1]), np.array([0, 4, -2])
    labels = rng.choice(3, 20_000, p=shares)
    likelihoods = 2 * (2 * np.eye(3)[labels] + rng.normal(size=(20_000, 3)))  # of N(2 e_y, I)
    weights = balancing(labels) if balanced else np.ones(len(labels))
    found = fitted_log_prior(likelihoods + bias - 100, labels, weights)
    expected = softmax(-bias + (0 if balanced else np.log(shares)))
    np.testing.assert_allclose(found, np.log(expected), atol=0.12)


def test_a_few_validation_rows_of_many_classes_cost_little_and_lose_no_class():
    rng = np.random.default_rng(0)
    bias, labels = rng.normal(0, 20, 40), rng.integers(40, size=8000)
    likelihoods = 3 * np.eye(40)[labels] + rng.normal(size=(8000, 40))
    prior = fitted_log_prior((likelihoods + bias)[:60], labels[:60], np.ones(60))
    right = (likelihoods + bias + prior).argmax(1) == labels
    best, unseen = (likelihoods.argmax(1) == labels).mean(), ~np.isin(labels, labels[:60])
    assert right.mean() > best - 0.04
    assert right[unseen].mean() > best - 0.1


@pytest.mark.parametrize("paradigm", ["ar", "par"])
def test_a_worded_model_answers_alike_from_the_store_and_from_its_export(paradigm, tmp_path):
    import pandas as pd

    saved_models(tmp_path)
    chosen = settings(
        results=tmp_path / "results",
        models={"tuned": {"pretrained": str(tmp_path / "gpt2")}},
        training={paradigm: {"prompt": "It is {}:"}},
    )
    logits = Graph(chosen).logits(cell(paradigm=paradigm, size="tuned"))
    stored = pd.read_parquet(build(logits, chosen) / f"{paradigm}.parquet")
    api.load(chosen.results / logits.upstream["model"].folder).save(tmp_path / "export")
    (data,) = chosen.results.glob("prepare/*/rows.parquet")
    model = api.load(tmp_path / "export")
    found = model.predict(pd.read_parquet(data)["text"][stored["id"]])
    assert found == [model.labels[k] for k in stored["prediction"]]
    assert stored["prediction"].nunique() > 1 or paradigm == "par"


def test_a_private_model_learns_nothing_from_the_validation_rows(tmp_path):
    saved_models(tmp_path)
    own = {"prompt": "It is {}:", "dp": {"epsilon": 8}, "keep": "last", "epochs": 1}
    models = {"tuned": {"pretrained": str(tmp_path / "gpt2")}}
    chosen = settings(results=tmp_path / "results", models=models, training={"ar": own})
    folder = build(Graph(chosen).model(cell(size="tuned")), chosen)
    np.testing.assert_allclose(load_file(folder / "weights.safetensors")["log_prior"], -np.log(5))


def test_a_prompt_enters_the_keys_of_pretrained_models_alone():
    usual, without = (
        Graph(settings(scale="paper", training={"all": changes}))
        for changes in ({}, {"prompt": None})
    )
    for size, paradigm, same in (
        ("large", "ar", True),
        ("pretrained", "disc", True),
        ("pretrained", "ar", False),
        ("pretrained", "par", False),
    ):
        own = cell(size=size, paradigm=paradigm)
        assert (usual.model(own).key == without.model(own).key) == same
