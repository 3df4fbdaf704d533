"""Single measurements of speed and peak memory. The suite runs each in a new process."""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from genvsdisc.bench.stock import STOCK_MODELS, Baseline
from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.models.kernels.products import product
from genvsdisc.models.paradigms import build
from genvsdisc.store.specs.training import Architecture, Recipe
from genvsdisc.training import device as devices
from genvsdisc.training.loop import step
from genvsdisc.training.state import State

BATCH = 32
AUTHORS_LENGTH = 512  # the authors pad every training text to this many tokens
MATRIX_SIZE = {"cpu": 2048, "cuda": 8192}

Work = Callable[[Sequence[Row]], object]


@dataclass(frozen=True)
class Setup:
    """The device and thread count of a measurement, and how long it lasts."""

    device: str
    threads: int
    seconds: float  # a measurement lasts at least this long

    def set_up_device(self) -> torch.device:
        torch.set_num_threads(self.threads)
        return devices.set_up(self.device)


@dataclass(frozen=True)
class Trial:
    task: str  # train or score
    paradigm: str
    shape: Architecture
    recipe: Recipe
    vocabulary: Vocabulary
    rows: Sequence[Row]
    batch_tokens: int


def _timed(parts: Sequence[Callable[[], object]], seconds: float) -> float:
    """The mean time to run all the parts once, repeating them for at least `seconds`.

    The minimum would favour whichever implementation is repeated most often.
    """
    rounds, started = 0, time.perf_counter()
    while not rounds or time.perf_counter() - started < seconds:
        for part in parts:
            part()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        rounds += 1
    return (time.perf_counter() - started) / rounds


def _work(trial: Trial, implementation: str, device: torch.device) -> Work:
    """Returns a function that trains on, or scores, one batch of rows."""
    training = trial.task == "train"
    authors = implementation == "authors"
    torch.manual_seed(0)
    model = build(trial.paradigm, trial.shape, trial.recipe, trial.vocabulary)
    model.train(training)
    model.batch_tokens = trial.batch_tokens
    rng = np.random.default_rng(0)
    devices.allow_tf32(training and not authors)
    if implementation == "ours":
        if training:
            devices.reuse_memory(device)
        state = State(model.to(device))
        if training:
            return lambda rows: step(state, rows, rng, trial.recipe.learning_rate)
        return model.classify
    baseline = Baseline.from_model(trial.paradigm, model)
    baseline.stock.to(device)
    optimiser = torch.optim.AdamW(baseline.stock.parameters(), trial.recipe.learning_rate)
    model.to("meta")  # our model only turns rows into examples here, so its weights are freed

    def work(rows: Sequence[Row]) -> None:
        if not training:
            baseline.classify(rows, 1 if authors else BATCH)
            return
        optimiser.zero_grad()
        length = AUTHORS_LENGTH if authors else None
        baseline.loss([model.example(row, rng) for row in rows], length).backward()
        optimiser.step()

    return work


def time_trial(trial: Trial, implementation: str, setup: Setup) -> dict[str, float]:
    """Times one implementation. All three get the same rows in the same order."""
    device = setup.set_up_device()
    work = _work(trial, implementation, device)
    if implementation == "authors" and trial.task == "train":
        # Padded batches all cost the same, so one is enough.
        batches = [trial.rows[: STOCK_MODELS[trial.paradigm].authors_batch_size]]
    else:
        batches = [trial.rows[first : first + BATCH] for first in range(0, len(trial.rows), BATCH)]
    parts = [partial(work, batch) for batch in batches]
    # Warm up: a GPU loads kernels for each new shape, and a CPU's heap grows to fit one batch.
    _timed(parts if device.type == "cuda" else parts[:1], 0)
    seconds = _timed(parts, setup.seconds)
    if device.type == "cuda":
        peak = torch.cuda.max_memory_allocated()
    else:
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return {"rows_per_second": sum(map(len, batches)) / seconds, "peak_mb": peak / 1e6}


def matrix_rate(setup: Setup) -> dict[str, float | str]:
    """The GFLOP/s of a large square product, by the faster library, at training's precision."""
    device = setup.set_up_device()
    devices.allow_tf32(True)
    size = MATRIX_SIZE[device.type]
    a = torch.randn(size, size, device=device)
    torch.mm(a, a)  # warm-up
    seconds = min(_timed([partial(mm, a, a)], setup.seconds) for mm in (torch.mm, product))
    return {"matmul_gflops": 2 * size**3 / seconds / 1e9, "hardware": devices.hardware(device)}
