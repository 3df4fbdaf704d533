"""These need neither Snakemake nor a network:  PYTHONPATH=src pytest --noconftest tests/gpu"""

import numpy as np
import pytest
import torch
from helpers import easy_rows, random_model, random_rows, saved_models, settings, tiny_model

from genvsdisc.classifiers.embedding import Embedder
from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.models import paradigms
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.training import Architecture, ExtractSpec
from genvsdisc.training import device
from genvsdisc.training.loop import fit
from genvsdisc.training.method import backward
from genvsdisc.training.state import State

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no GPU")


@pytest.mark.parametrize("name", PARADIGMS)
@device.fast_arithmetic()
def test_logits_and_gradients_are_those_of_the_cpu(name):
    found = []
    for model in (random_model(name), random_model(name).to(device.choose("auto"))):
        backward(model, random_rows(), np.random.default_rng(0), bf16=False)
        scores = model.scores(random_rows(), ExtractSpec(noise_draws=3))
        found.append([scores[name].logits, *(p.grad.cpu() for p in model.parameters())])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("bf16", [False, True])
@pytest.mark.parametrize("name", PARADIGMS)
@device.fast_arithmetic(tf32=True)
def test_training_learns_across_a_checkpoint(name, bf16, tmp_path):
    for steps in (100, 400):
        recipe = {"epochs": None, "steps": steps, "learning_rate": 5e-3, "patience": None}
        state = State(tiny_model(name, layers=1, width=32, decay="none", **recipe).cuda())
        assert state.load(tmp_path / "checkpoint") == (steps == 400)
        fit(state, easy_rows(400, 0), easy_rows(60, 1), seed=0, bf16=bf16)
        state.save(tmp_path / "checkpoint")
    assert max(entry["val_accuracy"] for entry in state.progress.history) > 0.9


def test_embeddings_are_those_of_the_cpu(tmp_path):
    saved_models(tmp_path)
    folder, texts = tmp_path / "bert", ["ba", "be bi ba be", "bi " * 40]
    on_cpu, on_gpu = (
        Embedder(folder, folder / "tokenizer.json", 32, name).embed(texts)
        for name in ("cpu", "cuda")
    )
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-3)


def test_gpt2_xl_trains_in_40_gb():
    total = torch.cuda.get_device_properties(0).total_memory
    if total < 39e9:
        pytest.skip("the GPU has less than 40 GB")
    recipe = settings(scale="paper", training={"ar": {"steps": 2}}).training["ar"]
    shape = Architecture(layers=48, width=1600, heads=25)
    model = paradigms.build("ar", shape, recipe, Vocabulary(50257, 2, 512)).cuda()
    model.checkpoint_gradients()
    rows = [Row(index, np.arange(509), index % 2) for index in range(32)]
    torch.cuda.reset_peak_memory_stats()
    fit(State(model), rows, rows[:2], seed=0)
    assert torch.cuda.max_memory_allocated() < 38e9
    assert model.batch_tokens == 4096
