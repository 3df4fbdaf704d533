"""Pretrained backbones against the logits of stock `transformers`, one text at a time."""

import json
import os

import numpy as np
import pytest
import tiny_models
import torch
import transformers
from helpers import cell, settings
from tokenizers import Tokenizer

from genvsdisc.data import hub
from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.models.backbones.general import General
from genvsdisc.models.kernels.packing import Example, pack
from genvsdisc.models.published import config_of
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.training.creation import pretrained_model

TEXTS = ["a short one", "this text is a good deal longer than the first", "ok", "and one more text"]
ON_THE_HUB = {
    "sentence-transformers/all-MiniLM-L6-v2": "disc",
    "distilbert/distilbert-base-uncased": "mlm",
    "FacebookAI/roberta-base": "mlm",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "ar",
}


def loaded(folder, paradigm, names=()):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    spec = Graph(settings()).model(cell(paradigm=paradigm)).spec
    ids = Vocabulary(tokenizer.get_vocab_size(), 2, 64)
    model = pretrained_model(spec.model_copy(update={"class_names": names}), folder, tokenizer, ids)
    general = any(isinstance(part, General) for part in model.children())
    encoded = (tokenizer.encode(text, add_special_tokens=False).ids for text in TEXTS)
    return model.eval(), tokenizer, [Row(0, np.array(tokens), 0) for tokens in encoded], general


@torch.no_grad()
def assert_as_stock(folder, paradigm):
    """Our start and separator stand where the model's own would."""
    model, tokenizer, rows, _ = loaded(folder, paradigm)
    ids = model.vocabulary
    auto = {"disc": "AutoModel", "mlm": "AutoModelForMaskedLM", "ar": "AutoModelForCausalLM"}
    stock = getattr(transformers, auto[paradigm]).from_pretrained(folder, dtype=torch.float32)
    ours = [np.r_[ids.start, row.tokens, ids.separator] for row in rows]
    theirs = [tokenizer.encode(text).ids for text in TEXTS]
    if paradigm == "ar":
        ours = [tokens[:-1] for tokens in ours]
        theirs = [[stock.config.bos_token_id, *row.tokens.tolist()] for row in rows]
    outputs = [stock(torch.tensor([tokens])) for tokens in theirs]
    if paradigm == "disc":
        expected = model.classifier(torch.cat([output.pooler_output for output in outputs]))
        found = model.classify(rows)
    else:
        examples = [Example(t, np.arange(len(t)), t, np.ones(len(t))) for t in ours]
        (backbone,) = model.children()
        expected = torch.cat([output.logits[0, :, : ids.tokenizer_size] for output in outputs])
        batch, words = pack(examples, model.device), range(ids.tokenizer_size)
        found = (
            backbone(batch)[:, words] if paradigm == "ar" else backbone.label_logits(batch, words)
        )
    np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("kind", "paradigm"),
    [("distilbert", "mlm"), ("roberta", "mlm"), ("llama", "ar"), ("gemma2", "ar")],
)
def test_the_general_path_gives_the_stock_logits(tmp_path, kind, paradigm):
    tiny_models.saved(tmp_path, kind)
    assert_as_stock(tmp_path, paradigm)


@pytest.mark.skipif(not os.environ.get("GENVSDISC_HUB_TESTS"), reason="set GENVSDISC_HUB_TESTS=1")
@pytest.mark.parametrize("name", ON_THE_HUB)
def test_published_models_from_the_hub_give_the_stock_logits(name):
    hub.weight_files(name)
    assert_as_stock(hub.download(name, "tokenizer.json").parent, ON_THE_HUB[name])


@pytest.mark.parametrize(("kind", "tuned"), [("bert", True), ("gpt2", True), ("roberta", False)])
def test_bert_and_gpt2_keep_the_tuned_path(tmp_path, kind, tuned):
    tiny_models.saved(tmp_path, kind)
    for paradigm in ("disc", "ar" if kind == "gpt2" else "mlm"):
        assert loaded(tmp_path, paradigm)[3] != tuned


def test_distilbert_takes_the_tuned_path_and_gives_the_stock_logits(tmp_path):
    tiny_models.saved(tmp_path, "distilbert", hidden_dim=64)
    assert not any(loaded(tmp_path, paradigm)[3] for paradigm in ("disc", "mlm"))
    assert_as_stock(tmp_path, "mlm")


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
@torch.no_grad()
def test_an_embedding_is_the_mean_of_the_stock_states(tmp_path, kind):
    stock = tiny_models.saved(tmp_path, kind).base_model
    model, _, rows, _ = loaded(tmp_path, "disc")
    frame = (256, 256) if kind == "gpt2" else (256, 257)
    framed = (torch.tensor([[frame[0], *row.tokens, frame[1]]]) for row in rows)
    expected = torch.cat([stock(ids)[0].mean(1) for ids in framed])
    np.testing.assert_allclose(model.embed(rows), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "option"),
    [
        ("gpt2", {"tie_word_embeddings": False}),
        ("gpt2", {"scale_attn_weights": False}),
        ("gpt2", {"activation_function": "relu"}),
        ("gpt2", {"n_inner": 24}),
        ("bert", {"tie_word_embeddings": False}),
        ("bert", {"layer_norm_eps": 0.01}),
        ("bert", {"max_position_embeddings": 64}),
    ],
    ids=str,
)
def test_a_model_that_the_tuned_path_would_get_wrong_takes_the_general_one(tmp_path, kind, option):
    tiny_models.saved(tmp_path, kind, **option)
    paradigm = "ar" if kind == "gpt2" else "mlm"
    assert loaded(tmp_path, paradigm)[3]
    assert_as_stock(tmp_path, paradigm)


@pytest.mark.parametrize(
    "stated",
    [
        {"model_type": "mistral", "num_hidden_layers": 1, "layer_types": ["full_attention"]},
        {"model_type": "mamba2", "time_step_limit": [0.0, {"__float__": "Infinity"}]},
    ],
)
def test_a_config_is_read_as_from_pretrained_reads_it(tmp_path, stated):
    (tmp_path / "config.json").write_text(json.dumps(stated))
    ours, theirs = config_of(stated), transformers.AutoConfig.from_pretrained(tmp_path)
    assert (type(ours), ours.to_diff_dict()) == (type(theirs), theirs.to_diff_dict())


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_label_starts_from_its_name(tmp_path, kind):
    table = tiny_models.saved(tmp_path, kind).get_input_embeddings().weight.detach()
    model, tokenizer, *_ = loaded(tmp_path, "ar", ("good", "lost_card"))
    ours = model.backbone.get_input_embeddings().weight.detach()
    for label, name in zip(model.vocabulary.labels, (" good", " lost card"), strict=True):
        np.testing.assert_allclose(
            ours[label], table[tokenizer.encode(name).ids].mean(0), atol=0.04
        )
