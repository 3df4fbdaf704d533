"""The `train` stage: one model, resumed from its checkpoint if there is one."""

import json
import logging
import time
from typing import Any

import numpy as np
from safetensors.torch import save_file

from genvsdisc.data import origin, tokens
from genvsdisc.data.roles import member_ids, reference_ids
from genvsdisc.data.rows import Row
from genvsdisc.errors import UserError
from genvsdisc.store.folders import WEIGHTS, Task
from genvsdisc.store.specs.training import TrainSpec
from genvsdisc.system import deferred_signals
from genvsdisc.training import device as devices
from genvsdisc.training import tune
from genvsdisc.training.creation import new_model, seed_of
from genvsdisc.training.loop import fit
from genvsdisc.training.method import WRONG_GROUPS
from genvsdisc.training.state import State

log = logging.getLogger(__name__)

REPORT_SECONDS = 3
CHECKPOINTED_PARAMETERS = 5e8  # larger models need gradient checkpointing on a 40 GB GPU


def _with_groups(
    members: list[Row], validation: list[Row], classes: list[str], spec: TrainSpec, task: Task
) -> tuple[list[Row], list[Row], dict[int, str]]:
    """Both sets of rows, and the names of the members' groups."""
    from genvsdisc.data.training_groups import TrainingGroups  # it loads pandas

    rng, wrong = np.random.default_rng([seed_of(spec), WRONG_GROUPS]), spec.recipe.wrong_groups
    own, others = (
        TrainingGroups.stored(rows, task.upstream["tokens"]).mislabelled(wrong, rng)
        for rows in (members, validation)
    )
    if spec.recipe.group_prompt and (cell := own.lacking([x.label for x in members], classes)):
        raise UserError(
            "group_prompt needs training rows of every class in every group, and none of these "
            f"{len(members):,} is of {cell}. Train on more rows, or merge that group with another."
        )
    return own.given_to(members, len(classes)), others.given_to(validation, len(classes)), own.names


@devices.fast_arithmetic(tf32=True)
def run(spec: TrainSpec, task: Task) -> dict[str, Any]:
    origin.pack_tokenizer(task.upstream["tokens"], task.output)
    known = origin.of_tokens(task.upstream["tokens"])
    spec, identical = tune.apply_choice(spec, task)
    if identical:
        tune.copy_model(identical, task)
        return known | {"copy_of": identical.name}
    corpus = tokens.load(task.upstream["tokens"])
    ids = member_ids(corpus.roles, spec.n_train, spec.seed)
    if spec.reference is not None:
        ids = reference_ids(corpus.roles, ids, spec.seed, spec.reference)
    members, validation = corpus.rows(ids), corpus.validation(spec.recipe.validation_rows)
    groups: dict[int, str] = {}
    if spec.recipe.needs_groups:
        members, validation, groups = _with_groups(members, validation, known["labels"], spec, task)
    device = devices.choose(task.execution.device)
    devices.reuse_memory(device)
    log.info("Training on %s", devices.describe(device))
    model = new_model(spec, task, corpus.vocabulary, groups).to(device)
    wanted = task.execution.gradient_checkpointing
    if wanted is True or (wanted == "auto" and model.parameter_count > CHECKPOINTED_PARAMETERS):
        model.checkpoint_gradients()
    state = State(model)
    checkpoint = task.scratch / "checkpoint.safetensors"
    if state.load(checkpoint):
        log.info("Resumed from the checkpoint at step %d", state.progress.step)
    first_step = state.progress.step
    reported = time.monotonic()
    due = reported + task.execution.checkpoint_seconds

    def after_step(total: int) -> None:
        nonlocal due, reported
        now = time.monotonic()
        stop = list(signals)
        if stop or now >= due:
            state.save(checkpoint)
            # Slow saves are spaced out, so that they take at most a tenth of the time.
            took = time.monotonic() - now
            due = now + max(task.execution.checkpoint_seconds, 10 * took)
        if stop:
            log.info("Stopped, with a checkpoint at step %d", state.progress.step)
            raise SystemExit(128 + stop[0])
        if now - reported >= REPORT_SECONDS:
            task.report(state.progress.step / total)
            reported = now

    with deferred_signals() as signals:
        of_defence = fit(
            state,
            members,
            validation,
            seed_of(spec),
            bf16=devices.uses_bf16(spec.precision, device),
            secret=spec.secret,
            snapshots=spec.snapshots,
            after_step=after_step,
        )

    progress = state.progress
    kept = next(entry for entry in progress.history if entry["step"] == progress.kept_step)
    counts = np.bincount(
        [row.label for row in corpus.role("train")], minlength=corpus.vocabulary.classes
    )
    summary = {
        "n_members": len(ids),
        "parameters": model.parameter_count,
        "learning_rate": spec.recipe.learning_rate,
        "batch_size": spec.recipe.batch_size,
        "epochs": progress.history[-1]["epoch"],
        "kept_epoch": kept["epoch"],
        "val_accuracy": kept["val_accuracy"],
        "val_f1": kept["val_f1"],
        "majority_class": int(counts.argmax()),
        "minority_class": int(np.where(counts > 0, counts, np.inf).argmin()),
        "corpus": corpus.digest,
        **of_defence,
    }
    timing = {"seconds": progress.seconds, "hardware": devices.hardware(device)}
    (task.output / "timing.json").write_text(json.dumps(timing))
    save_file(state.kept | state.snapshots, task.output / WEIGHTS)
    np.save(task.output / "members.npy", ids)
    (task.output / "model.json").write_text(json.dumps(summary, indent=1))
    (task.output / "history.json").write_text(json.dumps(progress.history, indent=1))
    return {
        **known,
        **devices.describe(device),
        "steps": progress.step,
        "resumed_at_step": first_step,
        "training_seconds": progress.seconds,
    }
