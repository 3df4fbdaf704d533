"""Every measurement of one run, and their ratios."""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import torch
import transformers

from genvsdisc.bench import trials
from genvsdisc.bench.stock import KINDS
from genvsdisc.bench.texts import Texts
from genvsdisc.config.settings import Axes, Settings
from genvsdisc.errors import UserError
from genvsdisc.models.paradigms import build
from genvsdisc.pipeline.planning.graph import select

ROWS = 128
WAYS = ("authors", "plain", "ours")
TURNS = 5  # of each way, where its measurements are as short as they may be


def apart(function: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([trials.__name__])  # imported once, and no thread started
    try:
        with ProcessPoolExecutor(1, context) as pool:
            return pool.submit(function, *arguments).result()
    except (BrokenExecutor, torch.OutOfMemoryError):
        raise UserError(
            "A measurement ran out of memory; the authors' recipe takes up to 8 GB. "
            "Try --config sizes=small."
        ) from None


def _side_by_side(trial: trials.Trial, where: trials.Where) -> dict[str, dict[str, float]]:
    """By figure and way, the median. The ways take turns, since a shared host's speed drifts."""
    turns: list[dict[str, dict[str, float]]] = []
    end = time.monotonic() + TURNS * len(WAYS) * where.seconds
    while not turns or time.monotonic() < end:
        turns.append({way: apart(trials.measure, trial, way, where) for way in WAYS})
    return {
        figure: {way: statistics.median(turn[way][figure] for turn in turns) for way in WAYS}
        for figure in ("rows_per_second", "peak_mb")
    }


def _useful_flops(trial: trials.Trial) -> float:
    """Of training on one row, for a model whose every weight meets every token."""
    with torch.device("meta"):
        model = build(trial.paradigm, trial.shape, trial.recipe, trial.vocabulary)
    rng = np.random.default_rng(0)
    tokens = np.mean([len(model.example(row, rng).tokens) for row in trial.rows])
    return float(6 * model.parameter_count * tokens)


def run(settings: Settings, seconds: float, tell: Callable[[str], None]) -> dict[str, Any]:
    threads = 1 if settings.threads == "auto" else settings.threads
    os.environ["OMP_NUM_THREADS"] = str(threads)  # for NumPy in the measuring processes
    where, texts = trials.Where(settings.device, threads, seconds), Texts.load(settings)
    axes = select(settings, Axes(paradigms=tuple(KINDS), sizes=("small", "medium")))
    if unmatched := [name for name in axes.paradigms if name not in KINDS]:
        raise UserError(f"{unmatched[0]} has no stock model to compare with. Leave it out.")
    if any(settings.models[size].causal for size in axes.sizes) and "disc" in axes.paradigms:
        raise UserError("disc on GPT-2 has no baseline here. Leave out that size, or disc.")
    machine, rows_of, results = apart(trials.matrix_rate, where), cache(texts.rows), []
    for task, name, size in product(("train", "score"), axes.paradigms, axes.sizes):
        tell(f"Measuring: {task} {name} {size}")
        rows, vocabulary = rows_of(*settings.tokenizer_for(name, size), ROWS)
        shape, recipe = settings.models[size].for_paradigm(name), settings.training[name]
        trial = trials.Trial(task, name, shape, recipe, vocabulary, rows, settings.batch_tokens)
        found = _side_by_side(trial, where)
        rates = found["rows_per_second"]
        dense = task == "train" and name in ("ar", "par")
        results.append(
            {
                "task": task,
                "paradigm": name,
                "size": size,
                "vs_authors": rates["ours"] / rates["authors"],
                "vs_plain": rates["ours"] / rates["plain"],
                **found,
                "useful_gflops": rates["ours"] * _useful_flops(trial) / 1e9 if dense else None,
            }
        )
    again = apart(trials.matrix_rate, where)  # the first may have met a busy moment
    return {
        **max(machine, again, key=lambda found: found["matmul_gflops"]),
        "versions": {"torch": torch.__version__, "transformers": transformers.__version__},
        "dataset": texts.dataset,
        "notes": texts.notes,
        "rows": results,
    }
