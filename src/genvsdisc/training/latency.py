"""The `measure` stage: the time to score one batch of texts (the membership paper's Table 6)."""

import statistics
import time
from typing import Any

import numpy as np
import pandas as pd

from genvsdisc.data.rows import FRAME_TOKENS, Row, Vocabulary
from genvsdisc.models.paradigms import build
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.training import ExtractSpec, LatencySpec
from genvsdisc.training import device as devices

CLASSES = 2
REPEATS = 3


@devices.fast_arithmetic()
def run(spec: LatencySpec, task: Task) -> dict[str, Any]:
    device = devices.choose(task.execution.device)
    vocabulary = Vocabulary(
        tokenizer_size=spec.words, classes=CLASSES, max_length=spec.batch.tokens
    )
    model = build(spec.paradigm, spec.architecture, spec.recipe, vocabulary).to(device).eval()
    model.batch_tokens = task.execution.batch_tokens
    shape = (spec.batch.texts, spec.batch.tokens - FRAME_TOKENS)
    texts = np.random.default_rng(0).integers(vocabulary.tokenizer_size, size=shape)
    rows = [Row(index, text, 0) for index, text in enumerate(texts)]

    def timed(batch: list[Row]) -> float:
        # Scores come back as NumPy arrays, so a GPU has finished before the clock is read.
        started = time.perf_counter()
        if PARADIGMS[spec.paradigm].scorings[0].likelihoods:
            model.scores(batch, ExtractSpec(noise_draws=spec.noise_draws))
        else:  # `scores` would also compute the model's other scorings
            model.classify(batch)
        return time.perf_counter() - started

    timed(rows[:8])  # warm-up
    row = {
        "paradigm": spec.paradigm,
        "size": spec.size,
        "parameters": model.parameter_count,
        "classes": CLASSES,
        **spec.batch.model_dump(),
        "noise_draws": spec.noise_draws,
        "seconds": statistics.median(timed(rows) for _ in range(REPEATS)),
        "hardware": devices.hardware(device),
    }
    pd.DataFrame([row]).to_parquet(task.output / "results.parquet")
    return devices.describe(device)
