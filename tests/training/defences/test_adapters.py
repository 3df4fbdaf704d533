"""Prefixes and LoRA on tiny random models, and the attack that knows the public model."""

import json

import numpy as np
import pandas as pd
import pytest
import tiny_models
import torch
from helpers import build, cell, random_model, random_rows, settings
from safetensors.torch import load_file
from sklearn.metrics import roc_auc_score
from transformers import GPT2LMHeadModel

from genvsdisc.attacks import public
from genvsdisc.attacks.assess import PAPER_SETTINGS
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.bench.stock import stock_copy
from genvsdisc.data import tokens
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.training.defences import prefix

FAST = {"learning_rate": 0.02, "epochs": 8, "keep": "last", "patience": None, "ema": 0}


def fine_tuned(tmp_path, kind, **recipe):
    stock = tiny_models.saved(tmp_path / kind, kind)
    size = {"pretrained": str(tmp_path / kind), "causal": kind in tiny_models.CAUSAL}
    training = {"all": FAST, "ar": FAST | recipe, "mlm": FAST}
    return stock, settings(results=tmp_path / "results", models={"own": size}, training=training)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["gpt2", "llama"])
@pytest.mark.parametrize(("defence", "added"), [("prefix", "prefixes"), ("lora", "lora_")])
def test_an_adapter_learns_and_leaves_the_pretrained_weights_alone(tmp_path, kind, defence, added):
    stock, chosen = fine_tuned(tmp_path, kind, **{defence: True})
    node = Graph(chosen).logits(cell(size="own"))
    build(node, chosen)
    folder = chosen.results / node.upstream["model"].folder
    ours = load_file(folder / "weights.safetensors")
    frozen = [weight for name, weight in ours.items() if added not in name]
    assert len(frozen) < len(ours)
    for theirs in stock.parameters():
        same_shape = (w[: len(theirs)] for w in frozen if w[: len(theirs)].shape == theirs.shape)
        assert any(torch.equal(weight, theirs) for weight in same_shape)
    history = json.loads((folder / "history.json").read_text())
    assert history[-1]["train_loss"] < history[0]["train_loss"] - 0.002


def test_a_prefix_starts_as_its_prompt_would_score_under_the_stock_model():
    model, prompts = random_model("ar", prefix={"tokens": 2}), [[3, 4], [5, 6], [7, 8]]
    stock, ids, rows = stock_copy(GPT2LMHeadModel, model), model.vocabulary, random_rows((5, 0, 9))
    found = prefix.adapt(model, prompts).eval().classify(rows)
    for row, logits in zip(rows, found, strict=True):
        for prompt, logit in zip(prompts, logits, strict=True):
            text = torch.tensor([[ids.start, *prompt, *row.tokens, ids.separator]])
            targets = text.masked_fill(torch.arange(text.shape[1]) < 3, -100)
            loss = stock(text, labels=targets).loss.item()
            assert logit == pytest.approx(-loss * (len(row.tokens) + 1), rel=1e-4)


def test_the_gain_is_over_the_stock_public_model_and_finds_the_members(tmp_path):
    stock, chosen = fine_tuned(tmp_path, "gpt2", prior="uniform")
    node = Graph(chosen).attack(cell(size="own", suite="public"))
    report = json.loads((build(node, chosen) / "attacks.json").read_text())["scorings"]["ar"]
    folders = {role: chosen.results / upstream.folder for role, upstream in node.upstream.items()}
    before = pd.read_parquet(folders["public"] / "public.parquet").set_index("id")["ar"]
    tuned = pd.read_parquet(folders["logits"] / "ar.parquet")
    at_label = tuned.filter(like="logit_").to_numpy()[tuned.index, tuned["label"]]
    gain = (at_label - before[tuned["id"]].to_numpy()) / tuned["n_tokens"]
    auroc = report["attacks"]["public_gain"]["auroc"]
    assert auroc == pytest.approx(roc_auc_score(tuned["member"], gain))
    assert auroc > 0.6

    # Our framing adds a label token and a few words to the vocabulary, so the match is not exact.
    corpus = tokens.load(chosen.results / node.upstream["public"].upstream["tokens"].folder)
    texts = [torch.tensor([[256, *row.tokens, 256]]) for row in corpus.rows(before.index)]
    theirs = [-stock(ids, labels=ids).loss.item() * (ids.shape[1] - 1) for ids in texts]
    assert np.corrcoef(theirs, before)[0, 1] > 0.95


def test_a_gain_that_every_text_shares_does_not_hide_the_members():
    rng, member = np.random.default_rng(0), np.arange(200) < 100
    lengths, label = rng.integers(3, 40, 200), np.zeros(200, int)
    logits = np.column_stack([10 + 0.2 * member * lengths, np.zeros(200)])
    outputs = Outputs(member, label, logits, label, lengths, public=np.zeros(200))
    view = View(outputs, PAPER_SETTINGS)
    assert roc_auc_score(member, public.gain(view)) < 0.8
    assert roc_auc_score(member, public.residual(view)) > 0.99


def test_recipes_share_one_public_model_and_an_encoder_has_its_own(tmp_path):
    graph = Graph(fine_tuned(tmp_path, "gpt2")[1])

    def known(**changes):
        return graph.attack(cell(size="own", suite="strongest", **changes)).upstream.get("public")

    assert known().key == known(recipe="dp8").key == known(recipe="one_epoch").key
    assert known(paradigm="disc").key != known().key


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ({"disc": {"prefix": True}}, "prefix"),
        ({"ar": {"last_layer": True}}, "last_layer"),
        ({"ar": {"prefix": True, "lora": True}}, "cannot be combined"),
        ({"ar": {"dp": {"epsilon": 8}, "balanced": True}}, "cannot be combined"),
        ({"ar": {"dp": True}}, "epsilon"),
        ({"ar": {"dp": {"epsilon": 0}}}, "epsilon"),
        ({"ar": {"prefix": {"prompt": "A text:"}}}, "class's name"),
        ({"ar": {"lora": True}}, "freezes a pretrained model"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused_when_it_is_planned(recipe, expected):
    def plan():
        graph = Graph(settings(scale="quick", recipes={"mine": recipe}))
        graph.model(cell(dataset="rotten_tomatoes", paradigm=next(iter(recipe)), recipe="mine"))

    with pytest.raises(UserError, match=expected):
        plan()
