"""The store's runner for a candidate that is a head on fixed features: it chooses the head's one
setting, fits it, calibrates it, and scores the rows."""

import json
import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.preprocessing import MultiLabelBinarizer

from genvsdisc.audit.candidates import CANDIDATES, title
from genvsdisc.audit.specs import BaselineSpec
from genvsdisc.classifiers import frozen, heads, linear
from genvsdisc.classifiers.base import Fitted
from genvsdisc.classifiers.heads import Features, Labels
from genvsdisc.data import attributes
from genvsdisc.data.origin import labels_of
from genvsdisc.data.roles import member_ids
from genvsdisc.data.rows import Floats, Ints
from genvsdisc.data.training_groups import TrainingGroups
from genvsdisc.metrics import calibration
from genvsdisc.metrics.groups import smoothed_worst
from genvsdisc.metrics.utility import utility
from genvsdisc.store.folders import UNSEEN, Task, manifest_of
from genvsdisc.store.specs.results import LEAST_JUDGED

FOLDS = 5
ENOUGH_ROWS = 10_000  # no further fold is run once this many rows have been validated
CALIBRATED_LOGITS = 1_000_000  # rows × classes, at most, since every temperature is tried
FIT_PRIVATELY = "genvsdisc.classifiers.private_heads:fit"  # by name, since Opacus loads torch


@dataclass(frozen=True)
class Validated:
    setting: float
    rows: Ints  # positions among the training rows
    logits: Floats  # of each, by a head that was fitted without its fold


def _merit(logits: Floats, labels: Labels) -> tuple[float, float]:
    """The worst group's accuracy, if there are groups to judge, and then the F1."""
    prediction, counts, worst = logits.argmax(1), labels.sizes.ravel(), None
    if labels.groups is not None:
        correct, label = labels.cells @ (prediction == labels.label), np.arange(len(counts))
        worst = smoothed_worst(correct, counts, label % labels.classes, counts >= LEAST_JUDGED)
    return worst or 0, utility(labels.label, prediction).f1


def cross_validated(head: heads.Head, features: Features, labels: Labels) -> Validated:
    """The setting with the best F1, or with groups the best worst group. The rows are shuffled."""
    fold = np.arange(len(labels.label)) % FOLDS
    folds = range(min(FOLDS, len(fold), math.ceil(ENOUGH_ROWS * FOLDS / len(fold))))
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in folds]
    rows, found = np.concatenate([rest for _, rest in splits]), []
    for setting in head.values if labels.groups is None else head.values_for_groups:
        parts = [
            heads.logits(head.fit(features[own], labels.take(own), setting), features[rest])
            for own, rest in splits
        ]
        found.append(Validated(setting, rows, np.concatenate(parts)))
    return max(found, key=lambda one: _merit(one.logits, labels.take(rows)))


def _started(
    head: heads.Head, task: Task, rows: pd.DataFrame, members: Ints
) -> tuple[Fitted, Callable[[Ints], Features]]:
    """The model with no head, and the features of the rows with given ids."""
    names = labels_of(task.upstream["data"])
    if folder := task.upstream.get("embeddings"):
        ids, vectors = np.load(folder / "ids.npy"), np.load(folder / "embeddings.npy")
        model = frozen.Model(names, manifest_of(folder)["spec"]["max_length"])
        return model, lambda wanted: vectors[np.searchsorted(ids, wanted)]
    texts = rows["text"]
    words = linear.Model.for_texts(list(texts[members]), names, counts=head.takes_counts)
    return words, lambda wanted: words.features(list(texts[wanted]))


def _groups(task: Task, members: Ints) -> csr_array:
    known = pd.read_parquet(task.upstream["data"] / attributes.FILE).loc[members]
    values = TrainingGroups.of(dict(known.items()), len(members)).values
    return csr_array(MultiLabelBinarizer(sparse_output=True).fit_transform(values))


def run(spec: BaselineSpec, task: Task) -> dict[str, Any]:
    candidate, rows = CANDIDATES[spec.kind], pd.read_parquet(task.upstream["data"] / "rows.parquet")
    roles, label = rows["role"].to_numpy(str), rows["label"].to_numpy()
    members = member_ids(roles, spec.n_train, spec.seed, with_validation=spec.with_validation)
    head = pkgutil.resolve_name(f"genvsdisc.classifiers.{candidate.head}")
    model, features_of = _started(head, task, rows, members)
    features, labels = features_of(members), Labels(label[members], len(model.labels))
    if candidate.for_groups:
        labels = replace(labels, groups=_groups(task, members))
    if spec.epsilon:
        fit = pkgutil.resolve_name(FIT_PRIVATELY)
        model.weights, summary = fit(
            head.fit.__name__, features.astype(float), labels, spec.epsilon
        )
        # These rows are not trained on, so each can spend all of epsilon here. In a private audit
        # the duplicates are held-out rows too, and with them no row's part depends on another's.
        spare = ("nonmember", "duplicate") if spec.with_validation else ("validation",)
        others = np.flatnonzero(np.isin(roles, spare))
        logits = model.answers_of(features_of(others)).logits
        model.temperature = calibration.private_temperature(logits, label[others], spec.epsilon)
    else:
        best = cross_validated(head, features, labels)
        model.weights = model.weights | head.fit(features, labels, best.setting)
        few = slice(CALIBRATED_LOGITS // labels.classes)
        model.temperature = calibration.temperature(best.logits[few], labels.label[best.rows[few]])
        unseen = pd.DataFrame({"id": members[best.rows], "prediction": best.logits.argmax(1)})
        unseen.to_parquet(task.output / UNSEEN, index=False)
        summary = {"setting": {head.setting: best.setting}}
    model.write(task.output)
    (task.output / "model.json").write_text(json.dumps({"n_members": len(members)} | summary))

    ids = np.union1d(members, np.flatnonzero(roles == "nonmember"))
    answers, member = model.answers_of(features_of(ids)), np.isin(ids, members)
    answers = replace(answers, logits=answers.logits / model.temperature)
    frame = pd.DataFrame({"id": ids, "member": member, "label": label[ids]} | answers.columns)
    frame.to_parquet(task.output / f"{spec.kind}.parquet", index=False)
    found = utility(label[ids][~member], answers.prediction[~member])
    base = None
    if weights := task.upstream.get("weights"):
        base = manifest_of(weights)["spec"]["hub_id"]
        base = str(task.execution.folders.get(base, base))
    return {
        "headline": f"{title(spec.kind, base)}: accuracy {found.accuracy:.3f} and weighted F1 "
        f"{found.f1:.3f}, on {(~member).sum():,} held-out rows."
    }
