import json
import logging
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import easy_rows, random_model, random_rows, tiny_model
from safetensors import safe_open
from scipy import stats

from genvsdisc.errors import UserError
from genvsdisc.models.kernels.packing import pack
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.training import per_example
from genvsdisc.training.defences import adapted, dp
from genvsdisc.training.loop import fit
from genvsdisc.training.state import State

ROWS, MEMBERS, VALIDATION = random_rows(), easy_rows(64, 0), easy_rows(16, 1)
PRIVATE = {"dp": {"epsilon": 8}, "patience": None, "keep": "last"}
MODELS = [
    *((name, {}) for name in PARADIGMS),
    ("diff", {"denoiser": "bert"}),
    ("ar", {"prefix": True}),
    ("ar", {"lora": True}),
    ("disc", {"lora": True}),
]


def method_for(name, members=ROWS, secret=False, **recipe):
    model = adapted(random_model(name, **PRIVATE | recipe)).train()
    for parameter in model.trained_parameters:  # half of LoRA's start at zero
        parameter.data.add_(0.02 * torch.randn_like(parameter))
    return dp.Method(State(model), members, seed=0, secret=secret)


def by_autograd(model, example):
    loss = model.loss(pack([example], model.device))
    found = torch.autograd.grad(loss, model.trained_parameters, materialize_grads=True)
    return torch.cat([gradient.flatten() for gradient in found])


def one_by_one(model, examples):
    return torch.cat([block.clone() for block in per_example.gradients(model, examples, False)])


def close(ours, theirs):
    assert (ours - theirs).norm() <= 1e-4 * theirs.norm() + 1e-7


@pytest.mark.parametrize(("name", "recipe"), MODELS)
def test_each_clipped_gradient_is_that_of_autograd_on_the_example_alone(name, recipe, monkeypatch):
    model, rng = method_for(name, **recipe).model, np.random.default_rng(0)
    size = sum(parameter.numel() for parameter in model.trained_parameters)
    monkeypatch.setattr(per_example, "BLOCK", 3 * size)  # several blocks, and the last not full
    examples = [model.example(row, rng) for row in ROWS]
    expected = [by_autograd(model, example) for example in examples]
    clip = float(np.median([g.norm() for g in expected if g.any()]))
    clipped = [theirs * min(1, clip / max(theirs.norm(), 1e-30)) for theirs in expected]
    for ours, theirs in zip(one_by_one(model, examples), clipped, strict=True):
        close(dp.clipped_sum([ours[None]], clip, torch.zeros(size)), theirs)
    blocks = per_example.gradients(model, examples, bf16=False)
    close(dp.clipped_sum(blocks, clip, torch.zeros(size)), sum(clipped))


def test_as_many_targets_as_examples_are_not_taken_for_one_each():
    model = method_for("diff").model
    wheres = ([0, 1, 2], [], [])
    examples = [model._masked(ROWS[0], 0, np.array(w, dtype=int), 0.5, 1.0) for w in wheres]
    for ours, example in zip(one_by_one(model, examples), examples, strict=True):
        close(ours, by_autograd(model, example))


@pytest.mark.parametrize("name", PARADIGMS)
def test_one_example_moves_the_sum_by_no_more_than_the_clip(name):
    method = method_for(name, dp={"epsilon": 8, "clip": 0.01})
    whole = method.sum_of(ROWS, b"key")
    moves = [(whole - method.sum_of(ROWS[:i] + ROWS[i + 1 :], b"key")).norm() for i in range(7)]
    assert max(moves) == pytest.approx(0.01, rel=1e-3)


def test_each_row_is_masked_by_its_own_draws():
    method = method_for("mlm")
    row = max(ROWS, key=lambda row: len(row.tokens))
    sums = {method.sum_of([replace(row, id=i)], b"key").sum().item() for i in np.arange(8)}
    assert len(sums) > 1


def test_the_accountant_gives_the_published_value_and_the_noise_meets_the_target():
    assert dp.epsilon_spent(1.5, 0.04, 2250, 1e-5) == pytest.approx(7.32911, abs=1e-5)
    state = State(tiny_model("disc", **PRIVATE))
    report = fit(state, MEMBERS, VALIDATION, seed=0)
    assert 7.95 < report["epsilon_spent"] <= report["epsilon"] == 8
    assert report["epsilon_spent"] == dp.epsilon_spent(report["noise_multiplier"], 1 / 4, 8, 1e-5)


@pytest.mark.slow
def test_batches_are_poisson_and_the_noise_is_normal_over_the_expected_batch(monkeypatch):
    method, batches = method_for("disc", MEMBERS, dp={"epsilon": 8, "clip": 3}), []
    size = sum(p.numel() for p in method.state.parameters)
    monkeypatch.setattr(method, "sum_of", lambda rows, _: batches.append(rows) or torch.zeros(size))
    for step in range(200):
        method.gradient(step)
    noise = torch.cat([p.grad.flatten() for p in method.state.parameters])
    assert stats.kstest(noise * 16 / (3 * method.sigma), "norm").pvalue > 0.001
    sizes = np.array([len(batch) for batch in batches])
    assert sizes.mean() == pytest.approx(16, abs=0.8)
    assert sizes.var() == pytest.approx(64 * 0.25 * 0.75, rel=0.3)


class Killed(Exception):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("secret", [False, True])
def test_a_resumed_run_draws_no_noise_twice_and_counts_every_step(
    secret, tmp_path, monkeypatch, caplog
):
    keys, add_noise = [], dp.add_noise
    monkeypatch.setattr(dp, "add_noise", lambda *given: (keys.append(given[2]), add_noise(*given)))
    caplog.set_level(logging.INFO)

    def run(stop=None):
        recipe = PRIVATE | {"dp": {"epsilon": 8, "canaries": 64}, "dropout": 0.1}
        state = State(tiny_model("mlm", **recipe))
        state.load(tmp_path / "checkpoint")

        def after_step(total):
            if state.progress.step == stop:
                state.save(tmp_path / "checkpoint")
                raise Killed

        return state, fit(state, MEMBERS, VALIDATION, 0, secret=secret, after_step=after_step)

    whole, promised = run()
    keys.clear()
    with pytest.raises(Killed):
        run(stop=3)
    resumed, report = run()
    assert len(set(keys)) == len(keys) == 8
    assert report["epsilon_spent"] == promised["epsilon_spent"]
    same = all(torch.equal(whole.kept[name], resumed.kept[name]) for name in whole.kept)
    assert same != secret
    assert torch.equal(whole.memory["canaries"], resumed.memory["canaries"]) != secret
    # Nothing that is kept depends on the batches, but through the noisy gradient.
    with safe_open(tmp_path / "checkpoint", "pt") as file:
        progress, generator = json.loads(file.metadata()["progress"]), file.get_tensor("rng/cpu")
    tiny_model("mlm")
    assert torch.equal(generator, torch.get_rng_state())
    assert progress["loss_sum"] == 0
    assert not any("train_loss" in entry for entry in resumed.progress.history)
    assert "val_" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("fault", [None, "no noise", "no clipping"])
def test_the_audit_catches_a_broken_run_at_epsilon_1_and_passes_a_sound_one(fault, monkeypatch):
    if fault == "no noise":
        monkeypatch.setattr(dp, "add_noise", lambda *_: None)
    if fault == "no clipping":
        monkeypatch.setattr(dp, "clipped_sum", lambda each, _, t: sum((b.sum(0) for b in each), t))
    recipe = PRIVATE | {"dp": {"epsilon": 1, "canaries": 1000}, "epochs": 4}
    report = fit(State(tiny_model("disc", **recipe)), MEMBERS, VALIDATION, seed=0)
    assert (report["epsilon_audited"] > 1) == (fault is not None)
    assert report["epsilon_audited"] <= report["epsilon_ceiling"]


@pytest.mark.slow
def test_a_private_model_learns_an_easy_task():
    recipe = PRIVATE | {"batch_size": 128, "epochs": 8, "decay": "none"}
    state = State(tiny_model("disc", layers=1, **recipe))
    fit(state, [replace(row, id=i) for i, row in enumerate(easy_rows(512, 0))], VALIDATION, seed=0)
    assert state.progress.history[-1]["val_accuracy"] > 0.8


def test_a_delta_that_promises_nothing_is_refused():
    with pytest.raises(UserError, match="published outright"):
        method_for("disc", MEMBERS, dp={"epsilon": 1, "delta": 0.1}).gradient(0)
