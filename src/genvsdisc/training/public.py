"""Scores the attacked rows with the pretrained model, framed as fine-tuning frames them. Each row
gets one number for each scoring: see `attacks.public`. A discriminative model's head is new, so
there a linear head is fitted on the frozen model, on other rows than those that it scores."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from genvsdisc.data import tokens
from genvsdisc.data.roles import member_ids
from genvsdisc.data.rows import Bools, Floats, Ints, Row
from genvsdisc.data.training_groups import TrainingGroups
from genvsdisc.metrics.transforms import log_odds
from genvsdisc.models.paradigms import ar, disc
from genvsdisc.models.paradigms.base import Paradigm
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.training import ExtractSpec, PublicSpec
from genvsdisc.training import device as devices
from genvsdisc.training.creation import new_model
from genvsdisc.training.extract import CHUNK, attacked_rows

FOLDS = 5


def linear_log_odds(embeddings: Floats, labels: Ints, usable: Bools) -> Floats:
    """(N,): of each row's own label, by logistic regression on the `usable` rows of the other
    folds. It is 0 where those lack the label, or any other."""
    centred = embeddings - embeddings.mean(0)
    features, odds = centred / np.linalg.norm(centred, axis=1).mean(), np.zeros(len(labels))
    for others, held_out in KFold(FOLDS, shuffle=True, random_state=0).split(features):
        fitted = others[usable[others]]
        if len(np.unique(labels[fitted])) < 2:
            continue
        head = LogisticRegression(C=10, max_iter=1000).fit(features[fitted], labels[fitted])
        own = labels[held_out, None] == head.classes_
        odds[held_out] = (log_odds(head.predict_log_proba(features[held_out])) * own).sum(1)
    return odds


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
    groups, members = {}, member_ids(corpus.roles, spec.model.n_train, spec.model.seed)
    if spec.model.recipe.group_prompt:  # the attacker knows the defence, and so the prompts
        groups = TrainingGroups.stored(corpus.rows(members), task.upstream["tokens"]).names
    model = new_model(spec.model, task, corpus.vocabulary, groups).to(device).eval()
    rows = attacked_rows(corpus, spec.model, spec.most_members)
    rows += corpus.role("shifted") if spec.shifted else []

    def chunks() -> Iterator[Sequence[Row]]:
        for first in range(0, len(rows), CHUNK):
            task.report(first / len(rows))
            yield rows[first : first + CHUNK]

    if isinstance(model, disc.Model):
        embeddings = np.concatenate([model.embed(chunk) for chunk in chunks()])
        labels = np.array([row.label for row in rows])
        # A head that had seen a held-out sentence in its other style would set it apart.
        usable = np.isin([row.id for row in rows], members) | (not spec.shifted)
        scores = pd.DataFrame({"disc": linear_log_odds(embeddings, labels, usable)})
    else:
        scores = pd.concat(pd.DataFrame(at_true_label(model, chunk)) for chunk in chunks())
    scores.insert(0, "id", [row.id for row in rows])
    scores.to_parquet(task.output / "public.parquet", index=False)
    return devices.describe(device) | {"rows": len(rows)}
