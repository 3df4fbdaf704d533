"""The `extract` stage: a model's logits, in FP32, for members, non-members and the other held-out
roles."""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.torch import load_file

from genvsdisc.data import attributes, tokens
from genvsdisc.data.roles import member_ids
from genvsdisc.data.rows import Answers, Row
from genvsdisc.errors import UserError
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.store.files import replacing
from genvsdisc.store.folders import WEIGHTS, Task, manifest_of
from genvsdisc.store.specs.training import ExtractSpec, TrainSpec
from genvsdisc.training import device as devices
from genvsdisc.training import served
from genvsdisc.training.creation import stored_model
from genvsdisc.training.state import weights_of

CHUNK = 1024  # rows scored at once, so that memory does not grow with the data
SLOW_SECONDS = 1


def _frame(rows: Sequence[Row], scores: Answers) -> pd.DataFrame:
    if not np.isfinite(scores.logits).all():
        raise UserError(
            "The model gives logits that are not finite, so none were stored. "
            "Lower this paradigm's learning_rate under `training`."
        )
    known = {"id": [row.id for row in rows], "label": [row.label for row in rows]}
    return pd.DataFrame(known | scores.columns)


def _scored(
    model: Paradigm, rows: Sequence[Row], spec: ExtractSpec, saved: Path
) -> dict[str, pd.DataFrame]:
    """By scoring. A slow chunk is saved, so that the next attempt can go on after it."""
    if saved.exists():
        found = pd.read_parquet(saved)
        return {str(name): found[name].copy() for name in found.columns.unique(0)}
    started = time.monotonic()
    frames = {name: _frame(rows, scores) for name, scores in model.scores(rows, spec).items()}
    if time.monotonic() - started >= SLOW_SECONDS:
        with replacing(saved) as path:
            pd.concat(frames, axis=1).to_parquet(path)
    return frames


def attacked_rows(corpus: tokens.Corpus, trained: TrainSpec, most_members: int | None) -> list[Row]:
    """Shuffled. Members and non-members share batches, so not even rounding can tell them apart."""
    members = member_ids(corpus.roles, trained.n_train, trained.seed)[:most_members]
    ids = np.union1d(members, np.flatnonzero(corpus.roles == "nonmember"))
    return corpus.rows(np.random.default_rng(0).permutation(ids))


@devices.fast_arithmetic()
def run(spec: ExtractSpec, task: Task) -> dict[str, Any]:
    folder = task.upstream["model"]
    if not (folder / WEIGHTS).exists():
        raise UserError(
            f"The weights in {folder} were dropped. "
            "Add retrain=true to --config to train the model again."
        )
    trained = TrainSpec(**manifest_of(folder)["spec"])
    corpus = tokens.load(task.upstream["tokens"])
    if json.loads((folder / "model.json").read_text())["corpus"] != corpus.digest:
        raise UserError(
            f"{folder} was trained on other rows than {task.upstream['tokens']} holds: the hub's "
            "copy has changed. Restore that folder from the store that the model came from, or "
            "name a fixed revision under `revisions` to start afresh."
        )
    device = devices.choose(task.execution.device)
    model = stored_model(trained, folder, corpus.vocabulary).to(device)
    model.limit_tokens(task.execution.batch_tokens)

    # A reference model scores its target model's members, not its own.
    members = np.load(folder / "members.npy", allow_pickle=False)
    rows = attacked_rows(corpus, trained, spec.most_members)
    audited = spec.most_members or spec.calibrated
    others = [] if audited else corpus.role("population") + corpus.role("shifted")
    everyone = rows + others
    weights_digest = manifest_of(folder)["files"][WEIGHTS]["sha256"]  # a retrained one may differ
    epochs = (*trained.snapshots, None)  # None stands for the final, kept weights
    every_epoch = load_file(folder / WEIGHTS) if trained.snapshots else None
    for index, epoch in enumerate(epochs):
        if every_epoch:
            model.load_state_dict(weights_of(every_epoch, epoch))
        chosen = rows if epoch else everyone
        epoch_suffix = f".epoch{epoch}" if epoch else ""
        parts = defaultdict(list)
        for first in range(0, len(chosen), CHUNK):
            saved = task.scratch / f"{weights_digest[:16]}{epoch_suffix}.from{first}"
            for scoring, frame in _scored(
                model, chosen[first : first + CHUNK], spec, saved
            ).items():
                parts[scoring + epoch_suffix].append(frame)
            task.report((index + first / len(chosen)) / len(epochs))
        for stem, frames in parts.items():
            frame = pd.concat(frames, ignore_index=True)
            frame.insert(1, "member", frame["id"].isin(members))
            # Members and non-members share a file. Each other role has one with its own suffix.
            suffixes = "." + pd.Series(corpus.roles[frame["id"]])
            for suffix, part in frame.groupby(suffixes.where(frame.index >= len(rows), "")):
                path = task.output / f"{stem}{suffix}.parquet"
                part.sort_values("id").to_parquet(path, index=False)
    if spec.calibrated:
        served.write(model, trained, spec, corpus, task.output)
    attributes.copy_file(task.upstream["tokens"], task.output)
    task.spent.append(folder)
    for name in ("model.json", "timing.json"):  # so that later stages need no model
        shutil.copyfile(folder / name, task.output / name)
    return devices.describe(device) | {"rows": len(everyone)}
