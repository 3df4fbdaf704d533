"""One measurement. Each runs in a process of its own, so that its peak memory is its own."""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch

from genvsdisc.bench.stock import KINDS, Baseline, stock_copy
from genvsdisc.data.rows import Row, Vocabulary
from genvsdisc.models.kernels.products import product
from genvsdisc.models.paradigms import build
from genvsdisc.store.specs.training import Architecture, Recipe
from genvsdisc.training import device as devices
from genvsdisc.training.loop import step
from genvsdisc.training.state import State

BATCH = 32
AUTHORS_BATCH = {"disc": 16, "mlm": 16, "ar": 8, "par": 8}
AUTHORS_LENGTH = 512
MATRIX = {"cpu": 2048, "cuda": 8192}

Work = Callable[[Sequence[Row]], object]


@dataclass(frozen=True)
class Where:
    device: str
    threads: int
    seconds: float  # the least for one measurement

    def enter(self) -> torch.device:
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
    """Of one round of all the parts: the mean, since the least would favour the most repeated."""
    rounds, started = 0, time.perf_counter()
    while not rounds or time.perf_counter() - started < seconds:
        for part in parts:
            part()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        rounds += 1
    return (time.perf_counter() - started) / rounds


def _work(trial: Trial, way: str, device: torch.device) -> Work:
    torch.manual_seed(0)
    model = build(trial.paradigm, trial.shape, trial.recipe, trial.vocabulary)
    rng = np.random.default_rng(0)
    model.train(training := trial.task == "train").batch_tokens = trial.batch_tokens
    devices.allow_tf32(training and way != "authors")
    if way == "ours":
        if training:
            devices.reuse_memory(device)
        state, rate = State(model.to(device)), trial.recipe.learning_rate
        return (lambda rows: step(state, rows, rng, rate)) if training else model.classify
    stock = stock_copy(KINDS[trial.paradigm], model).to(device)
    baseline, authors = Baseline(trial.paradigm, stock, trial.vocabulary), way == "authors"
    optimiser = torch.optim.AdamW(stock.parameters(), trial.recipe.learning_rate)
    model.to("meta")  # it only frames the rows

    def work(rows: Sequence[Row]) -> None:
        if not training:
            baseline.classify(rows, 1 if authors else BATCH)
            return
        optimiser.zero_grad()
        length = AUTHORS_LENGTH if authors else None
        baseline.loss([model.example(row, rng) for row in rows], length).backward()
        optimiser.step()

    return work


def measure(trial: Trial, way: str, where: Where) -> dict[str, float]:
    """`way` is authors, plain or ours. All three go through the same rows in the same order."""
    device = where.enter()
    work = _work(trial, way, device)
    rows, size = iter(trial.rows), BATCH
    if (way, trial.task) == ("authors", "train"):  # padded, every batch costs the same
        rows = islice(rows, size := AUTHORS_BATCH[trial.paradigm])
    batches = list(iter(lambda: list(islice(rows, size)), []))
    parts = [partial(work, batch) for batch in batches]
    # Paid once in a run: a GPU loads its kernels by shape, and a CPU's heap grows to a full batch.
    _timed(parts if device.type == "cuda" else parts[:1], 0)
    seconds = _timed(parts, where.seconds)
    if device.type == "cuda":
        peak = torch.cuda.max_memory_allocated()
    else:
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return {"rows_per_second": sum(map(len, batches)) / seconds, "peak_mb": peak / 1e6}


def matrix_rate(where: Where) -> dict[str, float | str]:
    """Of a large square product, by the faster library, at the precision of training."""
    device = where.enter()
    devices.allow_tf32(True)
    a = torch.randn(size := MATRIX[device.type], size, device=device)
    torch.mm(a, a)  # warm-up
    seconds = min(_timed([partial(way, a, a)], where.seconds) for way in (torch.mm, product))
    return {"matmul_gflops": 2 * size**3 / seconds / 1e9, "hardware": devices.hardware(device)}
