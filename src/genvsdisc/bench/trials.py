"""Single measurements of speed and peak memory. The suite runs each in a new process."""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import numpy as np
import torch

from genvsdisc.bench import diffusion
from genvsdisc.bench.diffusion import DRAWS
from genvsdisc.bench.stock import STOCK_MODELS, Baseline
from genvsdisc.bench.tuned import Tuned, Variant
from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.models.kernels.products import product
from genvsdisc.models.paradigms import build
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.store.specs.training import Architecture, Recipe
from genvsdisc.training import device as devices
from genvsdisc.training.defences import method_of
from genvsdisc.training.loop import step
from genvsdisc.training.state import State

BATCH = 32
VARIANTS: tuple[str, ...] = get_args(Variant)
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
        return devices.choose(self.device)


@dataclass(frozen=True)
class Trial:
    task: str  # train or score
    paradigm: str
    shape: Architecture
    recipe: Recipe
    vocabulary: Vocabulary
    rows: Sequence[Row]
    grouped: Sequence[Row]  # as many rows and tokens, in batches of one length
    batch_tokens: int
    bf16: bool = False


def timed(parts: Sequence[Callable[[], object]], seconds: float) -> float:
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


def _baseline(trial: Trial, model: Paradigm, implementation: str) -> Any:
    variant: Any = implementation if implementation in VARIANTS else None
    if trial.paradigm not in STOCK_MODELS:
        return diffusion.PaddedDiffusion(model, variant)
    if variant is None:
        return Baseline.from_model(trial.paradigm, model)
    tuned = Tuned.from_model(trial.paradigm, model, "gelu_pytorch_tanh")
    tuned.variant = variant
    return tuned


def _scoring(model: Any, baseline: Any, batch_size: int) -> Work:
    if not hasattr(model, "dwdse"):
        return partial(baseline.classify, batch_size=batch_size) if baseline else model.classify
    if baseline:
        return lambda rows: baseline.entropies(diffusion.every_copy(model, rows), batch_size)
    return partial(model.dwdse, count=DRAWS)


def our_step(model: Paradigm, bf16: bool) -> Work:
    """A step of the workflow's loop, on all of the rows that it is given."""
    method = method_of(model.recipe)(State(model), [], seed=0, bf16=bf16)

    def work(rows: Sequence[Row]) -> None:
        method.members = rows
        step(method, model.recipe.learning_rate)
        method.state.progress.step += 1

    return work


def baseline_step(trial: Trial, model: Paradigm, baseline: Any, implementation: str) -> Work:
    """A step of a baseline's loop. Our `model` only turns rows into examples."""
    authors, tuned = implementation == "authors", implementation in VARIANTS
    recipe, rng = trial.recipe, np.random.default_rng(0)
    parameters = list(baseline.stock.parameters())
    device = parameters[0].device
    optimiser = torch.optim.AdamW(parameters, recipe.learning_rate, fused=tuned or None)
    average = [parameter.detach().clone() for parameter in parameters] if recipe.ema else []

    def work(rows: Sequence[Row]) -> None:
        optimiser.zero_grad()
        examples = [model.example(row, rng) for row in rows]
        with torch.autocast(device.type, torch.bfloat16, enabled=trial.bf16 and not authors):
            loss = baseline.loss(examples, AUTHORS_LENGTH if authors else None)
        loss.backward()
        if tuned:
            torch.nn.utils.clip_grad_norm_(parameters, recipe.clip_norm)
        optimiser.step()
        if average:
            with torch.no_grad():
                torch._foreach_lerp_(average, parameters, 1 - recipe.ema)

    return work


def _work(trial: Trial, implementation: str, device: torch.device) -> Work:
    """Returns a function that trains on, or scores, one batch of rows."""
    training, recipe = trial.task == "train", trial.recipe
    authors, tuned = implementation == "authors", implementation in VARIANTS
    torch.manual_seed(0)
    whole = recipe.model_copy(update={"batch_size": BATCH})
    model = build(trial.paradigm, trial.shape, whole, trial.vocabulary)
    model.train(training)
    model.batch_tokens = trial.batch_tokens
    if tuned or implementation == "ours":
        devices.reuse_memory(device)
    if implementation == "ours":
        if not training:
            return _scoring(model.to(device), None, 0)
        return our_step(model.to(device), trial.bf16)
    baseline = _baseline(trial, model, implementation)
    baseline.stock.to(device)
    model.to("meta")  # our model only turns rows into examples here, so its weights are freed
    if not training:
        return _scoring(model, baseline, 1 if authors else 0 if tuned else BATCH)
    return baseline_step(trial, model, baseline, implementation)


def _batches(trial: Trial, implementation: str) -> list[Sequence[Row]]:
    if implementation == "authors" and trial.task == "train":
        stock = STOCK_MODELS.get(trial.paradigm)  # padded batches all cost the same: one is enough
        return [trial.rows[: stock.authors_batch_size if stock else diffusion.AUTHORS_BATCH_SIZE]]
    rows = trial.grouped if implementation in VARIANTS else trial.rows
    return [rows[first : first + BATCH] for first in range(0, len(rows), BATCH)]


def time_trial(trial: Trial, implementation: str, setup: Setup) -> dict[str, float]:
    """Times `authors`, `plain`, `ours`, or one of the tuned baseline's variants."""
    device = setup.set_up_device()
    work, batches = _work(trial, implementation, device), _batches(trial, implementation)
    parts = [partial(work, batch) for batch in batches]
    # Warm up: a GPU loads kernels for each new shape, and a CPU's heap grows to fit one batch.
    with devices.fast_arithmetic(tf32=trial.task == "train" and implementation != "authors"):
        timed(parts if device.type == "cuda" or implementation == "compiled" else parts[:1], 0)
        seconds = timed(parts, setup.seconds)
    return {"rows_per_second": sum(map(len, batches)) / seconds, "peak_mb": peak_mb(device)}


def peak_mb(device: torch.device) -> float:
    """Of this process so far."""
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated() / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


@devices.fast_arithmetic(tf32=True)
def matrix_rate(setup: Setup) -> dict[str, float | str]:
    """The GFLOP/s of a large square product, by the faster library, at training's precision."""
    device = setup.set_up_device()
    size = MATRIX_SIZE[device.type]
    a = torch.randn(size, size, device=device)
    torch.mm(a, a)  # warm-up
    seconds = min(timed([partial(mm, a, a)], setup.seconds) for mm in (torch.mm, product))
    return {"matmul_gflops": 2 * size**3 / seconds / 1e9, "hardware": devices.hardware(device)}
