"""A step never waits for the device. On the `meta` device, any read-back raises."""

import sys
from collections import Counter

import numpy as np
import pytest
import torch
from helpers import easy_rows, random_model, random_rows, tiny_model
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from genvsdisc.models.kernels import packing
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.training import loop, method
from genvsdisc.training.state import State

aten = torch.ops.aten


class Counted(TorchDispatchMode):
    """Counts the operators on the device, and answers each read-back with ones."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        on_device, target = any(x.is_meta for x in tensors), str(kwargs.get("device"))
        if operator is aten._local_scalar_dense.default and on_device:
            self.counts["read"] += 1
            return 1.0
        if operator is aten._to_copy.default and on_device and target == "cpu":
            self.counts["read"] += 1
            return torch.ones(args[0].shape, dtype=args[0].dtype)
        if operator is aten._to_copy.default and not on_device and target == "meta":
            self.counts["copy" if kwargs.get("non_blocking") else "blocking copy"] += 1
        elif on_device and any(x.is_cpu and x.ndim for x in tensors):
            self.counts["blocking copy"] += 1  # as when a list is used as an index
        elif on_device and not operator.is_view:
            self.counts["operator"] += 1
        return operator(*args, **kwargs)


@pytest.fixture(autouse=True)
def fused_adamw_on_meta(monkeypatch):
    """torch lists the devices that may run it, and `meta` is not among them."""
    monkeypatch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", id)


@pytest.mark.slow
@pytest.mark.parametrize("muon_rate", [None, 0.01])
@pytest.mark.parametrize("name", PARADIGMS)
def test_the_loop_reads_only_at_log_points_and_copies_once_a_batch(name, muon_rate, monkeypatch):
    monkeypatch.setattr(loop, "LOG_STEPS", 4)
    recipe = {"epochs": 1, "keep": "val_f1", "ema": 0.9, "muon_rate": muon_rate, "dropout": 0.1}
    model = tiny_model(name, **recipe).to("meta")
    model.batch_tokens = 128  # two passes for a batch
    steps, counted = [], Counted()

    def after_step(total):
        steps.append(counted.counts.copy())
        counted.counts.clear()

    with counted:
        loop.fit(State(model), easy_rows(16 * 6, 0), easy_rows(8, 1), 0, after_step=after_step)
    *between, validated = steps
    assert [step["read"] for step in between] == [0, 0, 0, 1, 0]
    assert validated["read"] > 0
    assert [(step["copy"], step["blocking copy"]) for step in between] == [(1, 0)] * 5
    assert all(100 < step["operator"] < 1300 for step in between[1:])


@given(st.lists(st.integers(1, 512), min_size=1, max_size=64))
def test_a_gpu_gets_at_most_four_groups_of_lengths(lengths):
    lengths = np.array(lengths)
    groups = packing.length_groups(lengths, packing.GPU_GROUPS)
    assert len(groups) <= 4
    assert sorted(np.concatenate(groups)) == list(range(len(lengths)))
    assert all(lengths[group[0]] == lengths[group].max() for group in groups)


@pytest.mark.parametrize("name", PARADIGMS)
def test_the_gpus_packing_gives_the_same_loss_and_gradients(name, monkeypatch):
    """The CPU stands in for the device, and is given the GPU's one buffer and four groups."""

    class Device(str):
        type = "gpu"

    rows, found = random_rows((29, 16, 9, 5, 2, 0, 1, 28, 3)), []
    for device in (torch.device("cpu"), Device("cpu")):
        monkeypatch.setattr(method, "pack_all", lambda runs, _, d=device: packing.pack_all(runs, d))
        model = random_model(name)
        loss = method.backward(model, rows, np.random.default_rng(0), bf16=False)
        found.append([loss, *(p.grad for p in model.parameters())])
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-5)
    examples = [model.example(row, np.random.default_rng(0)) for row in rows]
    groups = [len(packing.pack(examples, d).rectangles.real) for d in (model.device, device)]
    assert groups[1] <= min(4, groups[0])
