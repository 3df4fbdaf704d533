import numpy as np
import pytest
import torch
from helpers import easy_rows, tiny_model

from genvsdisc.models.registry import PARADIGMS
from genvsdisc.training.loop import fit
from genvsdisc.training.optimisers import Muon, optimisers_of
from genvsdisc.training.state import State


@pytest.mark.parametrize("shape", [(48, 16), (16, 48)])
def test_muon_takes_torchs_steps_up_to_its_bf16_rounding(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in "ab")
    optimisers = (
        Muon([ours], 0.1, weight_decay=0.1),
        torch.optim.Muon([theirs], 0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(5):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.02 * (theirs - start).norm()


@pytest.mark.parametrize("name", PARADIGMS)
def test_each_weight_has_one_optimiser_and_muon_has_no_embedding(name):
    model = tiny_model(name, muon_rate=0.01)
    owned = {
        kind: [id(p) for group in optimiser.param_groups for p in group["params"]]
        for kind, optimiser in optimisers_of(model).items()
    }
    assert sorted(owned["optimiser"] + owned["muon"]) == sorted(map(id, model.parameters()))
    inner = sum(p.numel() for p in model.parameters() if id(p) in owned["muon"])
    assert inner == 12 * 2 * 16**2


def test_a_run_with_muon_resumes_bit_for_bit(tmp_path):
    members, validation = easy_rows(48, 0), easy_rows(16, 1)
    whole, resumed = (State(tiny_model("diff", muon_rate=0.01)) for _ in "ab")

    def save(total):
        if whole.progress.step == 3:
            whole.save(tmp_path / "checkpoint")

    fit(whole, members, validation, 0, after_step=save)
    assert resumed.load(tmp_path / "checkpoint")
    fit(resumed, members, validation, 0)
    assert all(np.array_equal(whole.kept[name], resumed.kept[name]) for name in whole.kept)


def test_validations_are_spread_over_the_run_and_end_with_it():
    state = State(tiny_model("disc", epochs=10, validations=4))
    fit(state, easy_rows(32, 0), easy_rows(16, 1), 0)
    assert [entry["epoch"] for entry in state.progress.history] == [3, 6, 9, 10]
