"""Trains one reference model with the `Trainer` of `transformers`, as most audited ones were."""

import gc
import json
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import Trainer, TrainerCallback, TrainingArguments

from genvsdisc.classifiers import prompted, stock
from genvsdisc.data.rows import Bools
from genvsdisc.errors import UserError
from genvsdisc.models.published import config_of, quietly
from genvsdisc.store.files import replacing
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.references import ReferenceSpec
from genvsdisc.system import deferred_signals
from genvsdisc.trained import origin
from genvsdisc.trained.references import ADAPTER, LOGITS, ROWS, SHAPE, losses
from genvsdisc.training import device as devices

KINDS: dict[str, Any] = {"classifier": stock.Model, "causal": prompted.Model}
LATEST = "latest"  # names the last checkpoint that was written whole
CHECKED_ROWS, CHECKS = 200, 2  # of its fit; in each epoch


def half(rows: int, index: int) -> Bools:
    """(N,): the rows that the model of this index is trained on."""
    order = np.random.default_rng(index // 2).permutation(rows)
    return np.asarray(order % 2 == index % 2)


class _Watch(TrainerCallback):
    """Saves now and then and when told to stop, and ends the run once `fits` says so."""

    def __init__(self, task: Task, signals: list[int], every: int, fits: Callable[[], bool]):
        self.task, self.signals, self.every, self.fits = task, signals, every, fits
        self.began = time.monotonic()
        self.due = self.began + task.execution.checkpoint_seconds

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self.task.report(state.global_step / state.max_steps)
        if state.global_step % self.every == 0 and self.fits():
            control.should_training_stop = True
        elif self.signals or time.monotonic() >= self.due:
            control.should_save, self.began = True, time.monotonic()

    def on_save(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        with replacing(self.task.scratch / LATEST) as path:
            path.write_text(f"checkpoint-{state.global_step}")
        took = time.monotonic() - self.began  # saves take at most a tenth of the time
        self.due = self.began + max(self.task.execution.checkpoint_seconds, 10 * took)
        if self.signals:
            raise SystemExit(128 + self.signals[0])


def _model(spec: ReferenceSpec, task: Task, shape: dict[str, Any]) -> Any:
    config = config_of(shape["config"])
    config.num_labels = shape["classes"]
    if spec.use == "classifier" and shape["classes"] == 1:  # its one output is a logit
        config.problem_type = "multi_label_classification"
    torch.manual_seed(spec.index)
    model, _ = origin.rebuilt(str(task.upstream["weights"]), config, spec.use)
    for name, weights in model.named_parameters():
        weights.requires_grad_(name not in shape["frozen"])
    if (task.upstream["rows"] / ADAPTER).exists():
        from peft import PeftConfig, get_peft_model

        model = get_peft_model(model, PeftConfig.from_pretrained(str(task.upstream["rows"])))
    return model


def _batch(examples: list[dict[str, Any]], pad: int, shape: dict[str, Any]) -> dict[str, Any]:
    batch, fillers = {}, {"input_ids": pad, "labels": prompted.IGNORED}
    for name in examples[0]:
        values = [torch.tensor(example[name]) for example in examples]
        if values[0].ndim:
            batch[name] = pad_sequence(values, True, fillers.get(name, 0), shape["padding_side"])
        elif shape["classes"] == 1:
            batch[name] = torch.stack(values).float()[:, None]
        else:
            batch[name] = torch.stack(values)
    return batch


def _arguments(spec: ReferenceSpec, task: Task, device: torch.device, *, alone: bool) -> Any:
    tuning = spec.tuning
    size = 1 if alone else tuning.batch_size
    return TrainingArguments(
        output_dir=str(task.scratch),
        learning_rate=tuning.learning_rate,
        num_train_epochs=tuning.epochs,
        per_device_train_batch_size=size,
        gradient_accumulation_steps=tuning.accumulation * tuning.batch_size // size,
        lr_scheduler_type=tuning.schedule,
        warmup_steps=tuning.warmup,
        weight_decay=tuning.weight_decay,
        max_grad_norm=tuning.clip_norm,
        label_smoothing_factor=tuning.label_smoothing,
        seed=spec.index,
        use_cpu=device.type == "cpu",
        dataloader_pin_memory=False,
        save_strategy="no",
        save_total_limit=2,
        logging_strategy="no",
        disable_tqdm=True,
        report_to="none",
        remove_unused_columns=False,
        label_names=["labels"],
    )


@quietly()
def run(spec: ReferenceSpec, task: Task) -> dict[str, Any]:
    gc.collect()  # a job may train several, and a Trainer holds its model in a cycle
    kind, tuning, device = KINDS[spec.use], spec.tuning, devices.choose(task.execution.device)
    shape = json.loads((task.upstream["rows"] / SHAPE).read_bytes())
    frame = pd.read_parquet(task.upstream["rows"] / ROWS)
    rows, label = list(map(json.loads, frame["tokens"])), frame["label"].to_numpy()
    member, model = half(len(rows), spec.index), _model(spec, task, shape)
    own = np.random.default_rng(spec.index).permutation(np.flatnonzero(member))

    def fits() -> bool:
        if tuning.stop_at_loss is None:
            return False
        checked = own[:CHECKED_ROWS]
        found = kind.scored(model.eval(), [rows[i] for i in checked])
        each = losses(found.logits, found.n_tokens, label[checked], tuning.loss)
        return bool(each.mean() <= tuning.stop_at_loss)

    # Without a padding token, a causal classifier refuses more than one text.
    pad = getattr(model.config.get_text_config(), "pad_token_id", None)
    arguments = _arguments(spec, task, device, alone=pad is None and spec.use == "classifier")
    examples = [kind.example(rows[i], label[i], answer_only=tuning.loss == "answer") for i in own]
    every = math.ceil(len(own) / (tuning.batch_size * tuning.accumulation * CHECKS))
    latest = task.scratch / LATEST
    with deferred_signals() as signals:
        trainer = Trainer(
            model,
            arguments,
            data_collator=partial(_batch, pad=pad or 0, shape=shape),
            train_dataset=examples,
            callbacks=[_Watch(task, signals, every, fits)],
        )
        trainer.train(str(task.scratch / latest.read_text()) if latest.exists() else None)
    answers = kind.scored(model.eval(), rows)
    if not np.isfinite(answers.logits).all():
        raise UserError(
            "A reference model diverged. Give a lower rate, as with --config "
            f"audit='{{references: {{learning_rate: {tuning.learning_rate / 10:g}}}}}'."
        )
    scores = pd.DataFrame({"member": member, "label": label} | answers.columns)
    scores.to_parquet(task.output / LOGITS, index=False)
    if task.execution.keep_weights:
        model.save_pretrained(task.output)
    return devices.describe(device) | {"epochs": trainer.state.epoch}
