"""The `train` stage: one model, resumed from its checkpoint if there is one."""

import json
import logging
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

from genvsdisc.data import tokens
from genvsdisc.data.roles import member_ids
from genvsdisc.paradigms import build
from genvsdisc.plan.specs import TrainSpec
from genvsdisc.plan.store import Task
from genvsdisc.training import device as devices
from genvsdisc.training.loop import fit
from genvsdisc.training.state import State

log = logging.getLogger(__name__)

REPORT_SECONDS = 3


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects SIGTERM and Ctrl-C, so that the step can end and a checkpoint be written."""
    received: list[int] = []
    numbers = (signal.SIGTERM, signal.SIGINT)
    previous = [signal.signal(n, lambda number, _: received.append(number)) for n in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)


def run(spec: TrainSpec, task: Task) -> dict[str, Any]:
    corpus = tokens.load(task.upstream["tokens"])
    ids = member_ids(corpus.roles, spec.n_train, spec.seed)
    device = devices.set_up(task.execution.device)
    devices.allow_tf32(True)
    torch.manual_seed(spec.seed)
    model = build(spec.paradigm, spec.architecture, spec.recipe, corpus.vocabulary).to(device)
    model.batch_tokens = task.execution.batch_tokens
    state = State(model)
    checkpoint = task.scratch / "checkpoint.safetensors"
    if state.load(checkpoint):
        log.info("Resumed from the checkpoint at step %d", state.progress.step)
    first_step = state.progress.step
    saved = reported = time.monotonic()
    interval = task.execution.checkpoint_seconds

    def after_step(total: int) -> None:
        nonlocal saved, reported
        now, stop = time.monotonic(), list(signals)
        if stop or now - saved >= interval:
            state.save(checkpoint)
            saved = time.monotonic()
        if stop:
            log.info("Stopped, with a checkpoint at step %d", state.progress.step)
            raise SystemExit(128 + stop[0])
        if now - reported >= REPORT_SECONDS:
            task.report(state.progress.step / total)
            reported = now

    with _deferred_signals() as signals:
        members, validation = corpus.rows(ids), corpus.role("validation")
        bf16 = spec.precision == "bf16"
        fit(state, members, validation, spec.seed, bf16=bf16, after_step=after_step)

    progress = state.progress
    kept = next(entry for entry in progress.history if entry["step"] == progress.kept_step)
    summary = {
        "n_members": len(ids),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "epochs": progress.history[-1]["epoch"],
        "kept_epoch": kept["epoch"],
        "val_accuracy": kept["val_accuracy"],
    }
    save_file(state.kept, task.output / "weights.safetensors")
    np.save(task.output / "members.npy", ids)
    (task.output / "model.json").write_text(json.dumps(summary, indent=1))
    (task.output / "history.json").write_text(json.dumps(progress.history, indent=1))
    return {
        "device": devices.describe(device),
        "steps": progress.step,
        "resumed_at_step": first_step,
        "training_seconds": progress.seconds,
    }
