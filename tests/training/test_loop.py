import numpy as np
import pytest
import torch
from helpers import easy_rows, tiny_model

from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.training import ExtractSpec
from genvsdisc.training.loop import fit, learning_rate, step
from genvsdisc.training.method import Method, backward
from genvsdisc.training.state import State

MEMBERS, VALIDATION, TEST = easy_rows(400, 0), easy_rows(60, 1), easy_rows(200, 2)


@pytest.mark.slow
@pytest.mark.parametrize("name", PARADIGMS)
def test_each_paradigm_learns_an_easy_task(name):
    model = tiny_model(name, layers=1, width=32, epochs=16, learning_rate=5e-3, patience=None)
    state = State(model)
    fit(state, MEMBERS, VALIDATION, seed=0)
    model.load_state_dict(state.kept)
    labels = np.array([row.label for row in TEST])
    for scores in model.eval().scores(TEST, ExtractSpec(noise_draws=8)).values():
        assert (scores.prediction == labels).mean() > 0.9
        assert (scores.logits.argmax(1) == labels).mean() > 0.9


@pytest.mark.parametrize("clip_norm", [1e-3, 1e3])
def test_gradients_are_clipped_as_torch_clips_them(clip_norm):
    ours, plain = (tiny_model("disc", clip_norm=clip_norm, dropout=0) for _ in range(2))
    plain.load_state_dict(ours.state_dict())
    method = Method(State(ours), MEMBERS[:8], seed=0)
    step(method, rate=1e-3)
    backward(plain, method.batch(0), np.random.default_rng(0), bf16=False)
    norm = torch.nn.utils.clip_grad_norm_(plain.parameters(), clip_norm)
    assert 1e-3 < norm < 1e3
    gradients = ([p.grad for p in model.parameters()] for model in (ours, plain))
    torch.testing.assert_close(*gradients, rtol=1e-5, atol=0)


class Killed(Exception):
    pass


@pytest.mark.parametrize("name", PARADIGMS)
def test_a_resumed_run_is_the_uninterrupted_one_bit_for_bit(name, tmp_path):
    def fresh():
        return State(tiny_model(name, epochs=3, dropout=0.2, ema=0.5))

    def die(total):
        if first.progress.step == 6:  # in the second epoch
            first.save(tmp_path / "checkpoint")
            raise Killed

    whole = fresh()
    fit(whole, MEMBERS[:60], VALIDATION, seed=1)
    first = fresh()
    with pytest.raises(Killed):
        fit(first, MEMBERS[:60], VALIDATION, seed=1, after_step=die)
    second = fresh()
    assert second.load(tmp_path / "checkpoint")
    fit(second, MEMBERS[:60], VALIDATION, seed=1)
    assert second.progress.history == whole.progress.history
    torch.testing.assert_close(second.kept, whole.kept, rtol=0, atol=0)
    torch.testing.assert_close(second.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_an_unreadable_checkpoint_means_a_fresh_start(tmp_path):
    state, path = State(tiny_model("ar")), tmp_path / "checkpoint"
    assert not state.load(path)
    state.save(path)
    path.write_bytes(path.read_bytes()[:-50])
    assert not state.load(path)


def scripted(accuracies, rows=64, epochs=None, **recipe):
    """Trains with one epoch per given validation accuracy; None answers class 0 throughout."""
    model, script = (
        tiny_model("ar", epochs=epochs or len(accuracies), batch_size=64, **recipe),
        iter(accuracies),
    )
    labels = np.array([row.label for row in VALIDATION])

    def classify(rows):
        accuracy = next(script)
        if accuracy is None:
            return np.eye(3)[0 * labels]
        wrong = np.arange(len(rows)) >= accuracy * len(rows)
        return np.eye(3)[np.where(wrong, (labels + 1) % 3, labels)]

    model.classify = classify
    state = State(model)
    fit(state, MEMBERS[:rows], VALIDATION, seed=0)
    return state.progress


@pytest.mark.parametrize(("start", "expected"), [("start", (1, 3)), ("majority", (9, 11))])
def test_patience_counts_from_the_start_or_waits_out_the_opening_plateau(start, expected):
    accuracies = [None] * 6 + [0.7, 0.6, 0.9, 0.8, 0.8, 1.0]
    progress = scripted(accuracies, patience=2, patience_from=start)
    assert (progress.kept_step, progress.step) == expected


def test_validation_that_outweighs_training_is_spaced_out_on_the_plateau_only():
    progress = scripted(
        [None, 0.7, 0.9, 0.8, 0.8], rows=20, epochs=50, patience=2, patience_from="majority"
    )
    assert [entry["step"] for entry in progress.history] == [3, 6, 7, 8, 9]


def test_validations_grow_apart():
    progress = scripted([0.5] * 6, epochs=20, validation_growth=1, patience=None)
    assert [entry["step"] for entry in progress.history] == [1, 2, 4, 8, 16, 20]


@pytest.mark.parametrize("rule", [{"epochs": 2}, {"epochs": 9, "patience": 1}])
def test_a_run_that_goes_on_for_its_snapshots_keeps_the_weights_of_its_usual_rule(rule):
    def trained(snapshots):
        torch.manual_seed(0)
        state = State(tiny_model("ar", batch_size=32, decay="none", **rule))
        fit(state, MEMBERS[:64], VALIDATION, seed=0, snapshots=snapshots)
        return state

    usual, longer = trained(()), trained((1, 12))
    assert usual.progress.step < 18 < longer.progress.step == 24
    assert longer.progress.history == usual.progress.history
    torch.testing.assert_close(longer.kept, usual.kept, rtol=0, atol=0)
    assert {name.partition("@")[0] for name in longer.snapshots} == {"1", "12"}


def test_the_lowest_validation_loss_is_kept():
    state = State(tiny_model("disc", epochs=25, decay="none"))
    noisy = [type(row)(row.id, row.tokens, row.id % 3) for row in MEMBERS[:16]]
    fit(state, noisy, VALIDATION, seed=0)
    best = min(state.progress.history, key=lambda entry: entry["val_loss"])
    assert state.progress.kept_step == best["step"] < state.progress.step
    state.model.load_state_dict(state.kept)
    logits = torch.tensor(state.model.classify(VALIDATION))
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor([r.label for r in VALIDATION]))
    assert loss.item() == pytest.approx(best["val_loss"], rel=1e-5)


def test_every_row_is_seen_once_an_epoch_and_the_smaller_budget_ends_the_run():
    model, seen = tiny_model("ar", epochs=5, steps=6, patience=None), []
    frame = model.example
    model.example = lambda row, rng: seen.append(row.id) or frame(row, rng)
    fit(State(model), MEMBERS[:40], VALIDATION, seed=0)
    assert len(seen) == 80
    assert sorted(seen[:40]) == sorted(seen[40:]) == list(range(40))
    assert seen[:40] != seen[40:]


def test_the_moving_average_is_warmed_up():
    state = State(tiny_model("diff", ema=0.25, steps=4))
    expected = state.model.encoder.bias.detach().clone()

    def follow(total):
        decay = [1 / 10, 2 / 11, 0.25, 0.25][state.progress.step - 1]
        expected.mul_(decay).add_((1 - decay) * state.model.encoder.bias.detach())

    fit(state, MEMBERS, VALIDATION, seed=0, after_step=follow)
    torch.testing.assert_close(state.kept["encoder.bias"], expected)


def test_the_rate_warms_up_and_decays():
    recipe = tiny_model("ar", learning_rate=1, warmup_steps=2, decay="linear").recipe
    assert [learning_rate(recipe, step, 4) for step in range(4)] == [0.5, 0.75, 0.5, 0.25]


def test_divergence_is_an_error():
    with pytest.raises(UserError, match="diverged"):
        fit(State(tiny_model("diff", learning_rate=1e6)), MEMBERS, VALIDATION, seed=0)
