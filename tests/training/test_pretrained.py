"""With a folder of tiny random models in place of the hub."""

import numpy as np
import pytest
from helpers import build, cell, saved_models, settings
from safetensors.torch import load_file, save_file

from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph

SIZE = {"layers": 1, "width": 8, "heads": 2, "pretrained": {"bert": "x/bert", "gpt2": "x/gpt2"}}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda id, name: tmp_path / id / name)
    return saved_models(tmp_path / "x")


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


def test_a_model_brings_its_own_shape_and_serves_only_its_kind_of_paradigm(hub, tmp_path):
    chosen = settings(results=tmp_path, models={"tuned": {"pretrained": "x/gpt2"}})
    assert (build(Graph(chosen).logits(cell(size="tuned")), chosen) / "ar.parquet").exists()
    with pytest.raises(UserError, match="gpt2 model cannot be fine-tuned as a masked model"):
        build(Graph(chosen).model(cell(paradigm="mlm", size="tuned")), chosen)
    with pytest.raises(UserError, match="no pretrained model for diff"):
        Graph(chosen).model(cell(paradigm="diff", size="tuned"))


def test_a_checkpoint_may_lack_its_heads_but_no_other_weight(hub, tmp_path):
    path = tmp_path / "x/bert/model.safetensors"

    def train_without(*parts):
        weights = {k: v for k, v in load_file(path).items() if not any(p in k for p in parts)}
        save_file(weights, path, {"format": "pt"})
        chosen = settings(results=tmp_path / parts[0], models={"tuned": SIZE})
        return build(Graph(chosen).model(cell(paradigm="mlm", size="tuned")), chosen)

    assert train_without("cls", "pooler").exists()
    with pytest.raises(UserError, match="lacks 2 of the model's weights"):
        train_without("query")
