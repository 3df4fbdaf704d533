"""Scores the attacked rows with the pretrained model, framed as fine-tuning frames them. Each row
gets one number for each scoring: see `attacks.public`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from genvsdisc.data import tokens
from genvsdisc.data.rows import Row
from genvsdisc.models.paradigms import ar
from genvsdisc.models.paradigms.base import Floats, Paradigm
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.training import ExtractSpec, PublicSpec
from genvsdisc.training import device as devices
from genvsdisc.training.creation import new_model
from genvsdisc.training.extract import CHUNK, attacked_rows


def at_true_label(model: Paradigm, rows: Sequence[Row]) -> dict[str, Floats]:
    if isinstance(model, ar.Model):  # the other labels would each cost a pass
        return {"ar": model.at_true_label(rows)}
    true = np.eye(model.vocabulary.classes, dtype=bool)[[row.label for row in rows]]
    found = {}
    for name, scores in model.scores(rows, ExtractSpec(noise_draws=None)).items():
        found[name] = scores.logits[true]
        if scores.n_tokens is None:
            found[name] -= logsumexp(np.where(true, -np.inf, scores.logits), axis=1)
    return found


@devices.fast_arithmetic()
def run(spec: PublicSpec, task: Task) -> dict[str, Any]:
    corpus = tokens.load(task.upstream["tokens"])
    device = devices.choose(task.execution.device)
    model = new_model(spec.model, task, corpus.vocabulary).to(device).eval()
    rows, frames = attacked_rows(corpus, spec.model, spec.most_members), []
    for first in range(0, len(rows), CHUNK):
        chunk = rows[first : first + CHUNK]
        frames.append(pd.DataFrame({"id": [row.id for row in chunk]} | at_true_label(model, chunk)))
        task.report(first / len(rows))
    pd.concat(frames).to_parquet(task.output / "public.parquet", index=False)
    return devices.describe(device) | {"rows": len(rows)}
