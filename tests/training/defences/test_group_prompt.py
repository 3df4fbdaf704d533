from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import VOCABULARY, build, cell, random_model, random_rows, saved_models, settings
from transformers import GPT2LMHeadModel

from genvsdisc import api
from genvsdisc.bench.stock import stock_copy
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.training.defences import group_prompt

PROMPTS = torch.tensor([[1, 7], [2, 7], [3, -1], [1, 8], [2, 8], [4, 8]])  # 2 groups × 3 classes


def test_a_class_has_the_mean_of_its_groups_likelihoods():
    plain, rows = random_model("ar"), random_rows()
    stock, model = stock_copy(GPT2LMHeadModel, plain), group_prompt.Model(plain, PROMPTS)

    @torch.no_grad()
    def likelihood(row, prompt):
        given = [VOCABULARY.start, *prompt[prompt >= 0]]
        ids = torch.tensor([*given, *row.tokens, VOCABULARY.separator])
        each = stock(ids[None]).logits[0, :-1].double().softmax(1).gather(1, ids[1:, None])
        return each[len(given) - 1 :].prod().item()

    each = np.array([[likelihood(row, prompt) for prompt in PROMPTS] for row in rows])
    expected = np.log((each[:, :3] + each[:, 3:]) / 2 / 3)
    np.testing.assert_allclose(model.classify(rows), expected, atol=2e-4)


def test_a_row_is_trained_with_its_own_class_and_each_of_its_groups():
    model = group_prompt.Model(random_model("ar"), PROMPTS, values=[2, 5])
    row, rng = replace(random_rows()[0], label=1), np.random.default_rng(0)

    def prompts(*values):
        own = replace(row, groups=tuple(3 * value + 1 for value in values))
        return {tuple(model.example(own, rng).tokens[1:3]) for _ in range(20)}

    assert prompts(5) == {(2, 8)}
    assert prompts(2, 5) == {(2, 7), (2, 8)}


def tickets(folder, rows=600, lacking=False):
    """One word gives the class four times in five, and a greeting nine times in ten."""
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=rows)
    formal = label ^ (rng.random(rows) < (0 if lacking else 0.1))
    cue = np.where(label ^ (rng.random(rows) < 0.2), "good", "bad")
    greeting = np.where(formal, "dear sir", "yo mate")
    texts = [f"{a} {b} {index}" for index, (a, b) in enumerate(zip(greeting, cue, strict=True))]
    columns = {"text": texts, "label": np.where(label, "glad", "sad"), "formal": formal}
    pd.DataFrame(columns).to_csv(folder / "tickets.csv", index=False)
    return {"tickets": {"path": folder / "tickets.csv", "groups": ["formal"]}}


def test_it_follows_the_cue_where_plain_ar_follows_the_shortcut(tmp_path):
    training = {"ar": {"epochs": 8, "patience": None, "dropout": 0, "keep": "last"}}
    chosen = settings(
        results=tmp_path / "results",
        own_datasets=tickets(tmp_path),
        training=training,
        recipes={"named": {"ar": {"group_prompt": True}}},
    )
    answers = {}
    for recipe in ("default", "named"):
        own = cell(dataset="tickets", size="medium", n_train="full", recipe=recipe)
        api.load(build(Graph(chosen).model(own), chosen)).save(tmp_path / recipe)
        answers[recipe] = api.load(tmp_path / recipe).predict(["dear sir bad 7", "yo mate good 7"])
    assert answers == {"default": ["glad", "sad"], "named": ["sad", "glad"]}


@pytest.mark.parametrize("lora", [False, True])
def test_a_pretrained_model_answers_alike_from_the_store_and_from_its_export(lora, tmp_path):
    saved_models(tmp_path)
    chosen = settings(
        results=tmp_path / "results",
        models={"tuned": {"pretrained": str(tmp_path / "gpt2")}},
        training={"ar": {"prompt": "It is {}:", "lora": lora, "epochs": 1}},
    )
    own = cell(dataset="hatexplain", size="tuned", n_train=128, recipe="group_prompt")
    logits = Graph(chosen).logits(own)
    stored = pd.read_parquet(build(logits, chosen) / "ar.parquet")
    api.load(chosen.results / logits.upstream["model"].folder).save(tmp_path / "export")
    model = api.load(tmp_path / "export")
    assert model.names_groups
    assert len(model.model.prompts) == 2 * (6 + 1)
    assert list(model.model.prompts[1]) == model.tokenizer.encode("A toxic text (other):").ids
    (data,) = chosen.results.glob("prepare/*/rows.parquet")
    found = model.answers(pd.read_parquet(data)["text"][stored["id"]])
    np.testing.assert_allclose(found.logits, stored.filter(like="logit_"), rtol=1e-5)


def test_missing_groups_are_refused_before_any_step(tmp_path):
    def planned(dataset, n_train="full", **own):
        chosen = settings(results=tmp_path / "results", **own)
        own = cell(dataset=dataset, n_train=n_train, recipe="group_prompt")
        return Graph(chosen).model(own), chosen

    with pytest.raises(UserError, match="SST-5 has none"):
        planned("sst5")
    with pytest.raises(UserError, match="none of the group 'formal: 0' with the class 'glad'"):
        planned("tickets", own_datasets=tickets(tmp_path, lacking=True))
    with pytest.raises(UserError, match=r"none of these 4 is of the group .* class '[a-z]+'"):
        build(*planned("tickets", 4, own_datasets=tickets(tmp_path)))
    with pytest.raises(UserError, match="cannot be combined with prefix or dp"):
        settings(training={"ar": {"group_prompt": True, "dp": {"epsilon": 1}}})


def test_the_public_model_is_the_fine_tuned_one_before_its_first_step(tmp_path):
    saved_models(tmp_path)
    chosen = settings(
        results=tmp_path / "results",
        models={"tuned": {"pretrained": str(tmp_path / "gpt2")}},
        training={"ar": {"prompt": "It is {}:", "steps": 1, "learning_rate": 1e-12}},
    )
    own = cell(dataset="hatexplain", size="tuned", n_train=128, recipe="group_prompt")
    logits = Graph(chosen).logits(own)
    tuned = pd.read_parquet(build(logits, chosen) / "ar.parquet").set_index("id")
    public = pd.read_parquet(build(Graph.public(logits)["public"], chosen) / "public.parquet")
    gain = tuned["logit_1"][tuned["label"] == 1] - public.set_index("id")["ar"]
    assert np.ptp(gain.dropna()) < 1e-3  # only the class's prior is left
