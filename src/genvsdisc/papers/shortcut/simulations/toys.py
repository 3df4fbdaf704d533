"""Runs the toy experiments and stores their results.

The column `kind` tells three kinds of rows apart. The last two are only for the maps of decision
boundaries.

- `fit` holds the accuracies of one model under one stopping rule.
- `grid` holds its log-odds at one place in the plane of the first two features, with no noise.
- `row` holds its log-odds for one test row.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.naive_bayes import GaussianNB

from genvsdisc.config.shortcut import ToyPoint
from genvsdisc.data.rows import Floats
from genvsdisc.metrics.groups import evaluate
from genvsdisc.papers.shortcut.simulations.data import (
    SPLITS,
    Sample,
    bayes_log_odds,
    core_log_odds,
    core_sigma,
    draw,
)
from genvsdisc.papers.shortcut.simulations.fit import fit
from genvsdisc.papers.shortcut.simulations.models import CONTROLS, FAMILIES
from genvsdisc.papers.shortcut.specs import ToyCountSpec, ToySpec
from genvsdisc.store.folders import Task
from genvsdisc.training import device as devices

GRID = 61  # a map has this many places along each side
SHOWN_ROWS = 300  # and shows this many test rows

LogOdds = Callable[[Floats], Floats]


def _classifiers(
    spec: ToySpec, point: ToyPoint, samples: dict[str, Sample]
) -> Iterator[tuple[dict[str, Any], LogOdds]]:
    """Yields each model under each stopping rule, and then three references that have none.
    A model's two rules share one network, so use each function before taking the next."""
    for name, model_class in (FAMILIES[spec.family] | CONTROLS.get(spec.family, {})).items():
        torch.manual_seed(spec.seed)
        model = model_class(2 + point.noise, point.width, point.depth)
        checkpoints = fit(model, samples["train"], samples["validation"], spec.recipe)
        for rule, checkpoint in checkpoints.items():
            model.load_state_dict(checkpoint.weights)
            yield {"model": name, "stopping": rule, "kept_epoch": checkpoint.epoch}, model.log_odds
    yield {"model": "bayes", "stopping": "none"}, lambda x: bayes_log_odds(spec.data, point, x)
    yield {"model": "naive_bayes", "stopping": "none"}, _naive_bayes(samples["train"])
    yield {"model": "core_only", "stopping": "none"}, lambda x: core_log_odds(spec.data, point, x)


def _naive_bayes(train: Sample) -> LogOdds:
    """One Gaussian for each feature and class, in closed form: what MADE's form can do at best."""
    model = GaussianNB().fit(train.x, train.label)
    return lambda x: np.diff(model.predict_joint_log_proba(x))[:, 0]


def accuracies(log_odds: LogOdds, samples: dict[str, Sample]) -> dict[str, Any]:
    def report(sample: Sample) -> dict[str, Any]:
        label = pd.Categorical(sample.label, [0, 1])
        prediction = pd.Categorical((log_odds(sample.x) > 0).astype(int), [0, 1])
        return evaluate(label, prediction, {"spurious": sample.attribute})

    test, shifted = report(samples["test"]), report(samples["shifted"])
    return {
        "accuracy": test["accuracy"],
        "shifted_accuracy": shifted["accuracy"],
        "worst_group_accuracy": shifted["worst_group_accuracy"],
        "collapsed": shifted["collapsed"],
        "beats_majority": test["beats_majority"],
        "learned": test["learned"],
    }


def _boundary_maps(
    spec: ToySpec, point: ToyPoint, log_odds: LogOdds, samples: dict[str, Sample]
) -> Iterator[pd.DataFrame]:
    data = spec.data
    core_end = point.core + 3 * core_sigma(data, point)
    spurious_end = 1.3 * data.spurious_mean + 3 * data.spurious_sigma
    cores = np.linspace(-core_end, core_end, GRID)
    spurious = np.linspace(-spurious_end, spurious_end, GRID)
    plane = np.stack(np.meshgrid(cores, spurious), -1)
    grid = np.pad(plane.reshape(-1, 2), ((0, 0), (0, point.noise)))

    def frame(x: Floats, **more: Any) -> pd.DataFrame:
        place = {"x_core": x[:, 0], "x_spurious": x[:, 1]}
        return pd.DataFrame(place | {"log_odds": log_odds(x)} | more)

    yield frame(grid, kind="grid")
    for split in ("test", "shifted"):
        sample = samples[split]
        yield frame(sample.x[:SHOWN_ROWS], kind="row", split=split, label=sample.label[:SHOWN_ROWS])


@devices.fast_arithmetic()
def run(spec: ToySpec, task: Task) -> None:
    frames = []
    for index, point in enumerate(spec.points):
        samples = {split: draw(spec.data, point, split, spec.seed) for split in SPLITS}
        for names, log_odds in _classifiers(spec, point, samples):
            parts = [pd.DataFrame([{"kind": "fit"} | accuracies(log_odds, samples)])]
            if spec.maps:
                parts += _boundary_maps(spec, point, log_odds, samples)
            columns = point.model_dump() | {"seed": spec.seed} | names
            frames += [pd.DataFrame(columns, part.index).join(part) for part in parts]
        task.report((index + 1) / len(spec.points))
    pd.concat(frames, ignore_index=True).to_parquet(task.output / "results.parquet")


def run_counts(spec: ToyCountSpec, task: Task) -> None:
    """Counts the parameters of the family's two models, for Tables 1 to 3."""
    point, rows = spec.point, []
    features = 2 + point.noise
    for name, model_class in FAMILIES[spec.family].items():
        model = model_class(features, point.width, point.depth)
        count = sum(parameter.numel() for parameter in model.parameters())
        shape = {"layers": point.depth, "width": point.width, "features": features}
        rows.append({"model": name, **shape, "parameters": count})
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")
