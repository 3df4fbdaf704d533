"""The time of a training step on a GPU, in TF32 and bf16, for models that share it or do not.

    python benchmarks/gpu.py   # 2 minutes, on a GPU of 80 GB and 8 cores

It uses the installed reviews, and the papers' tokenizers if they can be had. The planner's rate for
a GPU is fitted to its rows.
"""

import gc
import multiprocessing
import os
from functools import cache, partial
from itertools import product

import numpy as np
import torch

from genvsdisc import config
from genvsdisc.bench.texts import Texts
from genvsdisc.bench.trials import our_step, timed
from genvsdisc.config.project import project_dir
from genvsdisc.models.paradigms import build
from genvsdisc.store.specs.training import ExtractSpec
from genvsdisc.training import device as devices
from genvsdisc.training.train import CHECKPOINTED_PARAMETERS

SECONDS, BATCHES, SHARING = 1, 4, (1, 4, 8)
SHORT, LONG = "rotten_tomatoes", "imdb"
CASES = [  # the data set, the paradigm, the size, and the most models at once
    *product([SHORT], ["disc", "ar"], ["small", "medium", "large"], [8]),
    *product([SHORT], ["mlm", "diff"], ["large"], [8]),
    *product([SHORT], ["ar"], ["gpt2_large", "gpt2_xl"], [1]),
    *product([LONG], ["disc", "ar"], ["large"], [1]),
]


@cache
def texts_of(dataset):
    return Texts.load(
        config.load(project_dir(), {"scale": "paper", "source": "installed", "datasets": dataset})
    )


@cache
def rows_of(dataset, family, tokenizer):
    return texts_of(dataset).rows(family, tokenizer, 512)


def model_of(dataset, paradigm, size):
    settings = texts_of(dataset).settings
    rows, vocabulary = rows_of(dataset, *settings.tokenizer_for(paradigm, size))
    shape, recipe = settings.models[size].for_paradigm(paradigm), settings.training[paradigm]
    with torch.device(devices.choose("cuda")):
        model = build(paradigm, shape, recipe, vocabulary)
    model.limit_tokens(settings.batch_tokens)
    if model.parameter_count > CHECKPOINTED_PARAMETERS:
        model.checkpoint_gradients()
    return model, rows


@devices.fast_arithmetic(tf32=True)
def milliseconds(model, rows, bf16, sharing, lane, barrier):
    """For a step, with each of `sharing` models on the GPU. The other lanes only keep pace."""
    if model:
        size, step = model.recipe.batch_size, our_step(model, bf16)
        parts = [partial(step, rows[index * size :][:size]) for index in range(BATCHES)]
        timed(parts, 0)
    found = []
    for count in sharing:
        barrier.wait()
        if lane < count:
            found.append(1000 * timed(parts, SECONDS) / BATCHES)
    barrier.wait()
    return found


@devices.fast_arithmetic()
def scoring_rate(model, rows):
    score = partial(model.eval().scores, rows[:256], ExtractSpec(noise_draws=2))
    score()
    return 256 / timed([score], 0)


def measure(lane, barrier):
    torch.set_num_threads(1)
    for dataset, paradigm, size, most in CASES:
        model, rows = model_of(dataset, paradigm, size) if lane < most else (None, None)
        sharing, cells = [count for count in SHARING if count <= most], []
        for bf16 in (False, True):
            found = milliseconds(model, rows, bf16, sharing, lane, barrier)
            cells.append(" / ".join(f"{ms:.1f}" for ms in found))
        if lane == 0:
            tokens = np.mean([len(row.tokens) for row in rows[: BATCHES * model.recipe.batch_size]])
            peak, rate = torch.cuda.max_memory_allocated() / 1e9, scoring_rate(model, rows)
            cells += [f"{peak:.1f}", f"{rate:,.0f}"]
            print(f"| `{paradigm}` {size} | {tokens:.0f} | {' | '.join(cells)} |", flush=True)
        barrier.wait()
        del model
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()


if __name__ == "__main__":
    print("| model | tokens a text | TF32, ms | bf16, ms | peak GB | texts scored a second |")
    print("|---|---|---|---|---|---|", flush=True)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    texts_of(SHORT)
    fork = multiprocessing.get_context("fork")  # CUDA is not loaded yet
    barrier = fork.Barrier(max(SHARING), timeout=120)
    lanes = [fork.Process(target=measure, args=(lane, barrier)) for lane in range(max(SHARING))]
    for process in lanes:
        process.start()
    for process in lanes:
        process.join()
    raise SystemExit(any(process.exitcode for process in lanes))
