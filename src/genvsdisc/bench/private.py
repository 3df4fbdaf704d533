"""The cost of a step of DP-SGD: ours beside our plain step, and beside Opacus on a stock model."""

import statistics
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer

from genvsdisc.bench import trials
from genvsdisc.bench.stock import Baseline
from genvsdisc.bench.suite import POOL, in_subprocess, setup_of
from genvsdisc.bench.texts import Texts
from genvsdisc.config.axes import Axes
from genvsdisc.config.settings import PRIVATE_RECIPE, Settings
from genvsdisc.data.rows import Row
from genvsdisc.models.paradigms import build
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.pipeline.planning.selection import select
from genvsdisc.training import device as devices

IMPLEMENTATIONS = ("plain", "private", "opacus")
OPACUS_RUNS = ("disc", "ar", "par")  # it fails on BERT's masked head, and diff has no stock model
TURNS = 3


def _with_positions(_: Any, args: Any, inputs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Opacus needs each example's own positions, where `transformers` broadcasts one row."""
    ids = inputs["input_ids"]
    return args, inputs | {"position_ids": torch.arange(ids.shape[1]).to(ids).expand_as(ids)}


def _opacus_step(paradigm: str, model: Paradigm, device: torch.device) -> trials.Work:
    """Its examples' gradients must fit in memory, so a step adds up several smaller batches."""
    baseline, rng = Baseline.from_model(paradigm, model), np.random.default_rng(0)
    baseline.stock.to(device).register_forward_pre_hook(_with_positions, with_kwargs=True)
    GradSampleModule(baseline.stock)  # adds its hooks
    optimiser = DPOptimizer(
        torch.optim.AdamW(baseline.stock.parameters()),
        noise_multiplier=1,
        max_grad_norm=1,
        expected_batch_size=model.recipe.batch_size,
    )

    def work(rows: Sequence[Row]) -> None:
        for first in range(0, len(rows), trials.BATCH):
            examples = [model.example(row, rng) for row in rows[first : first + trials.BATCH]]
            baseline.loss(examples, None).backward()
            optimiser.signal_skip_step(first + trials.BATCH < len(rows))
            optimiser.step()
            optimiser.zero_grad()

    return work


@devices.fast_arithmetic(tf32=True)
def time_step(trial: trials.Trial, implementation: str, setup: trials.Setup) -> dict[str, Any]:
    device = setup.set_up_device()
    devices.reuse_memory(device)
    torch.manual_seed(0)
    recipe = trial.recipe
    if implementation == "plain":
        recipe = recipe.model_copy(update={"dp": None})
    model = build(trial.paradigm, trial.shape, recipe, trial.vocabulary).train()
    model.batch_tokens = trial.batch_tokens
    if implementation == "opacus":
        work = _opacus_step(trial.paradigm, model, device)
    else:
        work = trials.our_step(model.to(device), trial.bf16)
    with warnings.catch_warnings(action="ignore"):  # torch's, about Opacus's hooks
        work(trial.rows)
        return {"seconds": trials.timed([partial(work, trial.rows)], setup.seconds)}


def run(settings: Settings, seconds: float, tell: Callable[[str], None]) -> dict[str, Any]:
    setup, texts = setup_of(settings, seconds / TURNS), Texts.load(settings)
    axes, results = select(settings, Axes(sizes=("small", "medium"))), []
    for name, size in product(axes.paradigms, axes.sizes):
        tell(f"Measuring: {name} {size}")
        pool, vocabulary = texts.rows(*settings.tokenizer_for(name, size), POOL)
        shape = settings.models[size].for_paradigm(name)
        recipe = settings.recipe_for(name, PRIVATE_RECIPE)
        assert recipe.dp is not None
        recipe = recipe.model_copy(update={"dp": recipe.dp.model_copy(update={"canaries": None})})
        rows, bf16 = pool[: recipe.batch_size], settings.precision == "bf16"
        trial = trials.Trial(
            "train", name, shape, recipe, vocabulary, rows, rows, settings.batch_tokens, bf16
        )
        with_opacus = name in OPACUS_RUNS and not shape.causal
        tried = [x for x in IMPLEMENTATIONS if with_opacus or x != "opacus"]
        turns = [
            {x: in_subprocess(time_step, trial, x, setup)["seconds"] for x in tried}
            for _ in range(TURNS)
        ]
        medians = {x: statistics.median(turn[x] for turn in turns) for x in tried}
        results.append({"paradigm": name, "size": size, "batch": len(rows), "seconds": medians})
    hardware = in_subprocess(trials.matrix_rate, setup)["hardware"]
    return {"hardware": hardware, "dataset": texts.dataset, "notes": texts.notes, "rows": results}
