"""With a folder of tiny random models in place of the hub."""

import numpy as np
import pytest
import torch
from helpers import build, cell, settings
from safetensors.torch import load_file
from transformers import BertConfig, BertForPreTraining, GPT2Config, GPT2LMHeadModel

from genvsdisc.data.tokens import fit_bpe
from genvsdisc.errors import UserError
from genvsdisc.plan.grid import Graph

SIZE = {"layers": 1, "width": 8, "heads": 2, "pretrained": {"bert": "x/bert", "gpt2": "x/gpt2"}}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    tokenizer = fit_bpe(["ba be bi"], 256)
    tokenizer.add_special_tokens(["[CLS]", "[SEP]", "[MASK]", "<|endoftext|>"])
    shape = {"vocab_size": 260, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    models = {
        "bert": BertForPreTraining(BertConfig(intermediate_size=32, **shape)),
        "gpt2": GPT2LMHeadModel(GPT2Config(bos_token_id=259, eos_token_id=259, **shape)),
    }
    for name, model in models.items():
        for parameter in model.parameters():
            torch.nn.init.normal_(parameter)
        model.save_pretrained(tmp_path / "x" / name)
        tokenizer.save(str(tmp_path / "x" / name / "tokenizer.json"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda id, name: tmp_path / id / name)
    return models


@pytest.mark.parametrize("paradigm", ["disc", "mlm", "ar"])
def test_training_starts_from_the_fetched_weights_with_no_hub(paradigm, hub, tmp_path, monkeypatch):
    still = {"all": {"learning_rate": 1e-9}}
    chosen = settings(results=tmp_path, models={"tuned": SIZE}, training=still)
    node = Graph(chosen).model(cell(paradigm=paradigm, size="tuned"))
    for fetched in node.upstream.values():
        build(fetched, chosen)
    monkeypatch.delattr("huggingface_hub.hf_hub_download")
    ours = load_file(build(node, chosen) / "weights.safetensors")

    source = hub["gpt2" if paradigm == "ar" else "bert"]
    prefix = "decoder.gpt2." if paradigm == "ar" else "encoder.bert."
    for name, theirs in source.base_model.state_dict().items():
        if paradigm == "disc" or "pooler" not in name:
            np.testing.assert_allclose(ours[prefix + name][: len(theirs)], theirs, atol=1e-6)
        if len(theirs) == 260:  # our start token is theirs
            start = 259 if paradigm == "ar" else 256
            np.testing.assert_allclose(ours[prefix + name][260], theirs[start], atol=1e-6)
    if paradigm == "mlm":
        head = source.cls.predictions.state_dict()
        np.testing.assert_allclose(ours["encoder.bias"][:260], head["bias"], atol=1e-6)
        name = "transform.dense.weight"
        np.testing.assert_allclose(ours[f"encoder.{name}"], head[name], atol=1e-6)


def test_a_size_that_misstates_its_model_or_has_none_is_refused(hub, tmp_path):
    chosen = settings(results=tmp_path, models={"tuned": SIZE | {"heads": 4}})
    with pytest.raises(UserError, match="Make them agree"):
        build(Graph(chosen).model(cell(size="tuned")), chosen)
    with pytest.raises(UserError, match="no pretrained model for diff"):
        Graph(chosen).model(cell(paradigm="diff", size="tuned"))
