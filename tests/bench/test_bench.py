"""Checks that the benchmark compares like with like. No test here asserts a speed."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import random_model, random_rows, settings
from tiny_models import saved

from genvsdisc.bench import pretrained, private, trials
from genvsdisc.bench.diffusion import PaddedDiffusion, every_copy
from genvsdisc.bench.stock import STOCK_MODELS, Baseline
from genvsdisc.bench.texts import Texts, grouped_like
from genvsdisc.bench.tuned import Tuned
from genvsdisc.data.rows import Vocabulary
from genvsdisc.errors import UserError
from genvsdisc.models.kernels import head, products
from genvsdisc.store.specs.training import Architecture
from genvsdisc.training.method import backward


@pytest.mark.parametrize("length", [None, 64])
@pytest.mark.parametrize("name", STOCK_MODELS)
def test_losses_gradients_and_logits_are_those_of_the_plain_path(name, length, monkeypatch):
    """Every fast path is forced on: NumPy's products, and a head with many tiles."""
    monkeypatch.setattr(products, "NUMPY_IS_FASTER", True)
    monkeypatch.setattr(products, "LEAST_MULTIPLICATIONS", 1)
    monkeypatch.setattr(head, "CPU_TOKENS", 16)
    monkeypatch.setattr(head, "CPU_TILE", 1)
    vocabulary = Vocabulary(tokenizer_size=200, classes=3, max_length=32)
    model, rows, rng = random_model(name, vocabulary), random_rows(), np.random.default_rng(0)
    baseline = Baseline.from_model(name, model)
    expected = baseline.loss([model.example(row, rng) for row in rows], length)
    expected.backward()
    loss = backward(model, rows, np.random.default_rng(0), bf16=False)
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    for key, parameter in model.backbone.named_parameters():
        theirs = baseline.stock.base_model.get_parameter(key).grad
        torch.testing.assert_close(parameter.grad, theirs, rtol=1e-4, atol=2e-5)
    logits = baseline.classify(rows, 1 if length else 32)
    np.testing.assert_allclose(model.classify(rows), logits, rtol=1e-5, atol=2e-5)


@pytest.mark.parametrize("variant", ["eager", "chunked"])
@pytest.mark.parametrize("name", STOCK_MODELS)
def test_the_tuned_baseline_computes_the_same(name, variant):
    model, rows, rng = random_model(name), random_rows(), np.random.default_rng(0)
    tuned = Tuned.from_model(name, model, "gelu_pytorch_tanh")
    tuned.variant = variant
    tuned.loss([model.example(row, rng) for row in rows]).backward()
    backward(model, rows, np.random.default_rng(0), bf16=False)
    for key, parameter in model.backbone.named_parameters():
        theirs = tuned.stock.base_model.get_parameter(key).grad
        torch.testing.assert_close(parameter.grad, theirs, rtol=1e-4, atol=2e-5)
    np.testing.assert_allclose(model.classify(rows), tuned.classify(rows, 3), rtol=1e-5, atol=2e-5)


@pytest.mark.parametrize(("variant", "length"), [(None, 64), ("eager", None)])
def test_the_padded_diffusion_transformer_computes_the_same(variant, length):
    model, rows, rng = random_model("diff"), random_rows(), np.random.default_rng(0)
    padded = PaddedDiffusion(model, variant)
    padded.loss([model.example(row, rng) for row in rows], length).backward()
    backward(model, rows, np.random.default_rng(0), bf16=False)
    for key, parameter in model.encoder.named_parameters():
        theirs = padded.stock.get_parameter(key).grad
        torch.testing.assert_close(parameter.grad, theirs, rtol=1e-3, atol=1e-4)
    found = padded.entropies(every_copy(model, rows), 5).reshape(len(rows), 2, -1).sum(1)
    np.testing.assert_allclose(model.dwdse(rows, 2), found, rtol=1e-4)


def test_the_tuned_baseline_gets_as_many_tokens_and_hardly_any_padding():
    pool = random_rows(np.random.default_rng(0).integers(3, 50, 1600))
    grouped = grouped_like(pool[:128], pool, 32)
    ours, theirs = (np.array([len(row.tokens) for row in rows]) for rows in (pool[:128], grouped))
    assert theirs.sum() == pytest.approx(ours.sum(), rel=0.02)
    assert 32 * theirs.reshape(4, 32).max(1).sum() < 1.03 * theirs.sum()


def test_offline_it_takes_the_nearest_text_and_says_so(monkeypatch):
    def unreachable(*arguments):
        raise UserError("no network")

    monkeypatch.setattr("genvsdisc.data.sources._hub", unreachable)
    monkeypatch.setattr("genvsdisc.data.tokens.download", unreachable)
    texts = Texts.load(settings(scale="paper"))
    rows, vocabulary = texts.rows("gpt2", "openai-community/gpt2", 64)
    assert (len(rows), vocabulary.tokenizer_size, len(texts.notes)) == (64, 50_257, 2)
    assert 18 < np.mean([len(row.tokens) for row in rows]) < 30


def test_the_command_reports_ratios_without_snakemake():
    code = (
        "import sys; sys.modules['snakemake'] = sys.modules['datasets'] = None; "
        "from genvsdisc.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    flags = ["--json", "--seconds", "0", "--no-compile", "--config", "scale=smoke", "sizes=small"]
    flags += ["paradigms=ar,diff", "precision=bf16"]
    run = subprocess.run([sys.executable, "-c", code, "bench", *flags], capture_output=True)
    assert run.returncode == 0, run.stderr
    rows = json.loads(run.stdout)["rows"]
    assert [(r["task"], r["paradigm"], r["size"]) for r in rows] == [
        (task, name, "small") for task in ("train", "score") for name in ("ar", "diff")
    ]
    for row in rows:
        rates = row["rows_per_second"]
        assert row["vs_tuned"] == rates["ours"] / rates["tuned"]
        assert row["vs_plain"] == rates["ours"] / rates["plain"]
        assert row["vs_authors"] == rates["ours"] / rates["authors"]


@pytest.mark.parametrize("name", ["disc", "ar"])
def test_opacus_takes_a_step_on_the_stock_model_beside_ours(name):
    model = random_model(name, dp={"epsilon": 8}, batch_size=7).train()
    rows = random_rows()
    trial = trials.Trial(
        "train",
        name,
        Architecture(layers=1, width=16, heads=2),
        model.recipe,
        model.vocabulary,
        rows,
        rows,
        512,
    )
    for implementation in private.IMPLEMENTATIONS:
        assert private.time_step(trial, implementation, trials.Setup("cpu", 1, 0))["seconds"] > 0


@pytest.mark.parametrize(("name", "kind"), [("disc", "distilbert"), ("ar", "gpt2")])
def test_fine_tuning_is_timed_three_ways(name, kind, tmp_path):
    saved(tmp_path, kind)
    model, rows = random_model(name, batch_size=2), random_rows((5, 3, 17, 1, 9, 29, 8, 2))
    shape = Architecture(layers=2, width=16, heads=2)
    trial = trials.Trial("train", name, shape, model.recipe, model.vocabulary, rows, rows, 512)
    job, setup = pretrained.FineTuning(trial, tmp_path), trials.Setup("cpu", 1, 0)
    for way in pretrained.IMPLEMENTATIONS:
        assert pretrained.time_fine_tuning(job, way, setup)["rows_per_second"] > 0


@pytest.mark.parametrize("name", ["disc", "ar"])
def test_the_trainer_is_given_our_loss(name):
    model, rows, rng = random_model(name), random_rows(), np.random.default_rng(0)
    batch = pretrained.padded([model.example(row, rng) for row in rows], causal=name == "ar")
    expected = Baseline.from_model(name, model).stock(**batch).loss.item()
    assert backward(model, rows, rng, bf16=False).item() == pytest.approx(expected, rel=1e-5)
