"""Times fine-tuning against `transformers`' own `Trainer`, and against the tuned loop."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import Trainer, TrainerCallback, TrainingArguments

from genvsdisc.bench import trials
from genvsdisc.bench.stock import IGNORED, STOCK_MODELS
from genvsdisc.bench.suite import POOL, in_subprocess, medians, setup_of
from genvsdisc.bench.texts import Texts, grouped_like
from genvsdisc.bench.tuned import Tuned
from genvsdisc.config.derived import for_study
from genvsdisc.config.settings import Settings
from genvsdisc.data import hub
from genvsdisc.errors import UserError
from genvsdisc.models.kernels.packing import Example
from genvsdisc.models.paradigms import build
from genvsdisc.models.pretrained import shapes_of
from genvsdisc.models.published import AUTO, config_of, quietly
from genvsdisc.store.specs.training import DEFAULT_RECIPE
from genvsdisc.training import device as devices

PARADIGMS = {"disc": "classifier", "ar": "causal"}  # and the use of `transformers` that each is
IMPLEMENTATIONS = ("trainer", "tuned", "ours")
STEPS = 4  # that are timed at once, after one to warm up


@dataclass(frozen=True)
class FineTuning:
    """The weights' values do not change the work, so only the model's config.json is needed."""

    trial: trials.Trial
    folder: Path

    def stock(self, **options: Any) -> Any:
        config = config_of(json.loads((self.folder / "config.json").read_bytes()))
        ids, use = self.trial.vocabulary, PARADIGMS[self.trial.paradigm]
        config.update({"vocab_size": ids.size, "num_labels": ids.classes})
        config.update({"use_cache": False, **options})
        return AUTO[use].from_config(config, dtype=torch.float32).train()


def padded(examples: Sequence[Example], *, causal: bool) -> dict[str, Tensor]:
    """As the collators of `transformers` give a batch. A causal model shifts its labels itself."""
    texts = [np.append(e.tokens, e.targets[-1]) if causal else e.tokens for e in examples]
    ids = pad_sequence([*map(torch.from_numpy, texts)], batch_first=True, padding_value=IGNORED)
    labels = ids if causal else torch.tensor([example.targets[0] for example in examples])
    return {"input_ids": ids.clamp(min=0), "attention_mask": (ids >= 0).long(), "labels": labels}


class _Clock(TrainerCallback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        self.times.append(time.perf_counter())


def _trainer_seconds(stock: Any, examples: list[Example], trial: trials.Trial, cpu: bool) -> float:
    """With its defaults, but for the batch size. The first step warms up, and comes again last."""
    size, clock = trial.recipe.batch_size, _Clock()
    with TemporaryDirectory() as folder, redirect_stdout(None):
        arguments = TrainingArguments(
            folder,
            per_device_train_batch_size=size,
            max_steps=STEPS + 1,
            train_sampling_strategy="sequential",
            use_cpu=cpu,
            bf16=trial.bf16,
            save_strategy="no",
            disable_tqdm=True,
            remove_unused_columns=False,
        )
        collate = partial(padded, causal=trial.paradigm == "ar")
        dataset: Any = examples + examples[:size]
        Trainer(stock, arguments, collate, dataset, callbacks=[clock]).train()
    return clock.times[-1] - clock.times[0]


@quietly()
def time_fine_tuning(job: FineTuning, name: str, setup: trials.Setup) -> dict[str, float]:
    trial, device, rng = job.trial, setup.set_up_device(), np.random.default_rng(0)
    shape = shapes_of(trial.paradigm, trial.shape, job.folder)[0]
    with torch.device(device if name == "ours" else "meta"):  # the others only need its examples
        model = build(trial.paradigm, shape, trial.recipe, trial.vocabulary)
    if name == "trainer":
        examples = [model.example(row, rng) for row in trial.rows]
        seconds = _trainer_seconds(job.stock(), examples, trial, device.type == "cpu")
        return {"rows_per_second": len(examples) / seconds, "peak_mb": trials.peak_mb(device)}
    devices.reuse_memory(device)
    if name == "ours":
        model.limit_tokens(trial.batch_tokens)
        work, rows = trials.our_step(model, trial.bf16), trial.rows
    else:
        stock = job.stock(activation_function="gelu_pytorch_tanh").to(device)
        tuned = Tuned(stock, STOCK_MODELS[trial.paradigm].readout, trial.vocabulary)
        work, rows = trials.baseline_step(trial, model, tuned, "eager"), trial.grouped
    size = trial.recipe.batch_size
    parts = [partial(work, rows[first : first + size]) for first in range(0, len(rows), size)]
    with devices.fast_arithmetic(tf32=True):
        trials.timed(parts[:1], 0)
        seconds = trials.timed(parts, 0)
    return {"rows_per_second": len(rows) / seconds, "peak_mb": trials.peak_mb(device)}


def run(settings: Settings, seconds: float, tell: Callable[[str], None]) -> dict[str, Any]:
    """With the recipes of the study `pretrained`. The three take turns for at least `seconds`."""
    grids = [grid for grid in settings.pretrained.grids.values() if grid]
    sizes = settings.subset.sizes or dict.fromkeys(size for grid in grids for size in grid.sizes)
    settings = for_study(settings, "pretrained", settings.subset)
    setup, texts, results = setup_of(settings, seconds), Texts.load(settings), []
    for size, name in product(sizes, settings.subset.paradigms or PARADIGMS):
        family, model = settings.tokenizer_for(name, size)
        if name not in PARADIGMS or not settings.models[size].pretrained:
            raise UserError(
                "--pretrained times disc and ar, at sizes that name a pretrained model."
            )
        tell(f"Measuring: {name} {model}")
        local = Path(str(model))
        folder = local if local.is_dir() else hub.download(str(model), "config.json").parent
        recipe = settings.recipe_for(name, DEFAULT_RECIPE, size)
        pool, vocabulary = texts.rows(family, model, POOL)
        rows = pool[: STEPS * recipe.batch_size]
        trial = trials.Trial(
            "train",
            name,
            settings.models[size].for_paradigm(name),
            recipe,
            vocabulary,
            rows,
            grouped=grouped_like(rows, pool, recipe.batch_size),
            batch_tokens=settings.batch_tokens,
            bf16=settings.precision == "bf16",
        )
        measure = partial(in_subprocess, time_fine_tuning, FineTuning(trial, folder))
        turns, end = list[dict[str, Any]](), time.monotonic() + seconds
        while not turns or time.monotonic() < end:
            turns.append({way: measure(way, setup) for way in IMPLEMENTATIONS})
        found = medians(turns, IMPLEMENTATIONS)
        rates = found["rows_per_second"]
        ratios = {f"vs_{way}": rates["ours"] / rates[way] for way in ("trainer", "tuned")}
        results.append(
            {"paradigm": name, "model": model, "batch": recipe.batch_size} | ratios | found
        )
    return {
        "hardware": devices.hardware(setup.set_up_device()),
        "dataset": texts.dataset,
        "precision": settings.precision,
        "notes": texts.notes,
        "rows": results,
    }
