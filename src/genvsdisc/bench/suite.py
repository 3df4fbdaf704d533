"""Runs every measurement of the benchmark and compares the implementations' speeds."""

import multiprocessing
import os
import shutil
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import torch
import transformers

from genvsdisc.bench import trials
from genvsdisc.bench.stock import STOCK_MODELS
from genvsdisc.bench.texts import Texts, grouped_like
from genvsdisc.config.axes import Axes
from genvsdisc.config.settings import Settings
from genvsdisc.errors import UserError
from genvsdisc.models.paradigms import build
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.selection import select

ROWS = 128
POOL = 1600  # rows that are sorted by length at once, as by the sampler in `transformers`
IMPLEMENTATIONS = ("authors", "plain", "tuned", "ours")
REVERSED = IMPLEMENTATIONS[::-1]  # ours is timed next to the tuned baseline, its closest rival
TURNS = 5  # each implementation gets this many turns, or fewer if its turns overrun `seconds`


def in_subprocess(function: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    """Calls `function` in a new process, so that earlier work does not count in its peak memory."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([function.__module__])  # imported once; it starts no threads
    try:
        with ProcessPoolExecutor(1, context) as pool:
            return pool.submit(function, *arguments).result()
    except (BrokenExecutor, torch.OutOfMemoryError):
        raise UserError(
            "A measurement ran out of memory; the authors' recipe takes up to 8 GB. "
            "Try --config sizes=small."
        ) from None


def medians(turns: Sequence[dict[str, Any]], names: Sequence[str]) -> dict[str, Any]:
    """Over the turns, by figure and then by the name of an implementation."""
    return {
        figure: {name: statistics.median(turn[name][figure] for turn in turns) for name in names}
        for figure in ("rows_per_second", "peak_mb")
    }


def _variants(trial: trials.Trial, compiles: bool) -> list[str]:
    """Those of the tuned baseline that are worth trying."""
    has_head = trial.paradigm in STOCK_MODELS and STOCK_MODELS[trial.paradigm].readout != "head"
    chunks = has_head and trial.task == "train" and hasattr(torch.nn, "LinearCrossEntropyOptions")
    return ["eager", *["chunked"] * chunks, *["compiled"] * compiles]


def _side_by_side(trial: trials.Trial, setup: trials.Setup, compiles: bool) -> dict[str, Any]:
    """The median speed and peak memory of each implementation, and the fastest tuned variant.

    The implementations take turns, because the speed of a shared host drifts.
    """

    def measure(name: str) -> dict[str, float]:
        return in_subprocess(trials.time_trial, trial, name, setup)

    tried = {name: measure(name) for name in _variants(trial, compiles)}
    best = max(tried, key=lambda name: tried[name]["rows_per_second"])
    turns = [{name: tried[best] if name == "tuned" else measure(name) for name in REVERSED}]
    end = time.monotonic() + (TURNS - 1) * len(IMPLEMENTATIONS) * setup.seconds
    while time.monotonic() < end:
        turns.append({name: measure(best if name == "tuned" else name) for name in REVERSED})
    return {"tuned_variant": best, **medians(turns, IMPLEMENTATIONS)}


def _useful_flops(trial: trials.Trial) -> float:
    """The FLOPs of training on one row, if every weight is applied to every token."""
    with torch.device("meta"):
        model = build(trial.paradigm, trial.shape, trial.recipe, trial.vocabulary)
    rng = np.random.default_rng(0)
    tokens = np.mean([len(model.example(row, rng).tokens) for row in trial.rows])
    return float(6 * model.parameter_count * tokens)


def setup_of(settings: Settings, seconds: float) -> trials.Setup:
    threads = 1 if settings.threads == "auto" else settings.threads
    os.environ["OMP_NUM_THREADS"] = str(threads)  # for NumPy in the measuring processes
    return trials.Setup(settings.device, threads, seconds)


def run(
    settings: Settings, seconds: float, tell: Callable[[str], None], compiles: bool
) -> dict[str, Any]:
    setup, texts = setup_of(settings, seconds), Texts.load(settings)
    known = [n for n, r in settings.training.items() if n in STOCK_MODELS or r.denoiser == "dit"]
    axes = select(settings, Axes(paradigms=tuple(known), sizes=("small", "medium")))
    for name in axes.paradigms:
        if name not in known:
            raise UserError(
                f"{name} has no stock model to compare with. Leave it out of `paradigms`."
            )
    for name, size in product(axes.paradigms, axes.sizes):
        if settings.models[size].for_paradigm(name).causal:
            raise UserError(
                f"At the size {size}, {name} is built on GPT-2, and has no stock model to compare "
                f"with. Leave {size} out of `sizes`, or {name} out of `paradigms`."
            )
    if compiles and not shutil.which(os.environ.get("CXX", "g++")):
        compiles = False
        texts.notes.append("There is no C++ compiler, so the tuned baseline was not compiled.")
    machine = in_subprocess(trials.matrix_rate, setup)
    rows_of = cache(texts.rows)
    results = []
    for task, name, size in product(("train", "score"), axes.paradigms, axes.sizes):
        tell(f"Measuring: {task} {name} {size}")
        pool, vocabulary = rows_of(*settings.tokenizer_for(name, size), POOL)
        rows, bf16 = pool[:ROWS], settings.precision == "bf16"
        grouped = grouped_like(rows, pool, trials.BATCH)
        shape, recipe = settings.models[size].for_paradigm(name), settings.training[name]
        trial = trials.Trial(
            task, name, shape, recipe, vocabulary, rows, grouped, settings.batch_tokens, bf16
        )
        found = _side_by_side(trial, setup, compiles)
        rates = found["rows_per_second"]
        # The count of FLOPs holds only if every token goes through the vocabulary head.
        dense = task == "train" and PARADIGMS[name].head_share == 1
        results.append(
            {
                "task": task,
                "paradigm": name,
                "size": size,
                "vs_authors": rates["ours"] / rates["authors"],
                "vs_plain": rates["ours"] / rates["plain"],
                "vs_tuned": rates["ours"] / rates["tuned"],
                **found,
                "useful_gflops": rates["ours"] * _useful_flops(trial) / 1e9 if dense else None,
            }
        )
    again = in_subprocess(trials.matrix_rate, setup)  # the host may have been busy the first time
    return {
        **max(machine, again, key=lambda found: found["matmul_gflops"]),
        "versions": {"torch": torch.__version__, "transformers": transformers.__version__},
        "dataset": texts.dataset,
        "precision": settings.precision,
        "notes": texts.notes,
        "rows": results,
    }
