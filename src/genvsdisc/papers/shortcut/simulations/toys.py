"""The store's runners for the toys.

Results have rows of three kinds. `fit` is one model under one stopping rule. For maps, `grid` is
its log-odds over the first two features, with the noise at 0, and `row` is a test row.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch

from genvsdisc.config.shortcut import ToyPoint
from genvsdisc.metrics.groups import evaluate
from genvsdisc.metrics.roc import Floats
from genvsdisc.papers.shortcut.simulations.data import (
    SPLITS,
    Sample,
    bayes_log_odds,
    core_sigma,
    draw,
)
from genvsdisc.papers.shortcut.simulations.fit import fit
from genvsdisc.papers.shortcut.simulations.models import FAMILIES
from genvsdisc.papers.shortcut.specs import ToyCountSpec, ToySpec
from genvsdisc.store.folders import Task
from genvsdisc.training import device as devices

GRID = 61
SHOWN_ROWS = 300

LogOdds = Callable[[Floats], Floats]


def _classifiers(
    spec: ToySpec, at: ToyPoint, samples: dict[str, Sample]
) -> Iterator[tuple[dict[str, Any], LogOdds]]:
    for name, kind in FAMILIES[spec.family].items():
        torch.manual_seed(spec.seed)
        model = kind(2 + at.noise, at.width, at.depth)

        def log_odds(x: Floats, model: torch.nn.Module = model) -> Floats:
            with torch.no_grad():
                logits = model(torch.from_numpy(x).float()).double().numpy()
            return np.asarray(logits[:, 1] - logits[:, 0])

        for rule, kept in fit(model, samples["train"], samples["validation"], spec.recipe).items():
            model.load_state_dict(kept.weights)
            yield {"model": name, "stopping": rule, "kept_epoch": kept.epoch}, log_odds
    yield {"model": "bayes", "stopping": "none"}, lambda x: bayes_log_odds(spec.data, at, x)


def _measured(log_odds: LogOdds, samples: dict[str, Sample]) -> dict[str, Any]:
    def report(sample: Sample) -> dict[str, Any]:
        guess = 1 * (log_odds(sample.x) > 0)
        label, prediction = (pd.Categorical(values, [0, 1]) for values in (sample.label, guess))
        return evaluate(label, prediction, {"spurious": sample.attribute})

    test, shifted = report(samples["test"]), report(samples["shifted"])
    return {
        "accuracy": test["accuracy"],
        "shifted_accuracy": shifted["accuracy"],
        "worst_group_accuracy": shifted["worst_group_accuracy"],
        "collapsed": shifted["collapsed"],
        "beats_majority": test["beats_majority"],
    }


def _maps(
    spec: ToySpec, at: ToyPoint, log_odds: LogOdds, samples: dict[str, Sample]
) -> Iterator[pd.DataFrame]:
    data = spec.data
    ends = at.core + 3 * core_sigma(data, at), 1.3 * data.spurious_mean + 3 * data.spurious_sigma
    plane = np.stack(np.meshgrid(*(np.linspace(-end, end, GRID) for end in ends)), -1)
    grid = np.pad(plane.reshape(-1, 2), ((0, 0), (0, at.noise)))

    def frame(x: Floats, **more: Any) -> pd.DataFrame:
        place = {"x_core": x[:, 0], "x_spurious": x[:, 1]}
        return pd.DataFrame(place | {"log_odds": log_odds(x)} | more)

    yield frame(grid, kind="grid")
    for split in ("test", "shifted"):
        sample = samples[split]
        yield frame(sample.x[:SHOWN_ROWS], kind="row", split=split, label=sample.label[:SHOWN_ROWS])


def run(spec: ToySpec, task: Task) -> None:
    devices.set_up("cpu")
    frames = []
    for index, at in enumerate(spec.points):
        samples = {split: draw(spec.data, at, split, spec.seed) for split in SPLITS}
        for names, log_odds in _classifiers(spec, at, samples):
            parts = [pd.DataFrame([{"kind": "fit"} | _measured(log_odds, samples)])]
            parts += _maps(spec, at, log_odds, samples) if spec.maps else ()
            columns = at.model_dump() | {"seed": spec.seed} | names
            frames += [pd.DataFrame(columns, part.index).join(part) for part in parts]
        task.report((index + 1) / len(spec.points))
    pd.concat(frames, ignore_index=True).to_parquet(task.output / "results.parquet")


def run_counts(spec: ToyCountSpec, task: Task) -> None:
    at, rows = spec.point, []
    for name, kind in FAMILIES[spec.family].items():
        count = sum(p.numel() for p in kind(2 + at.noise, at.width, at.depth).parameters())
        shape = {"layers": at.depth, "width": at.width, "features": 2 + at.noise}
        rows.append({"model": name, **shape, "parameters": count})
    pd.DataFrame(rows).to_parquet(task.output / "results.parquet")
