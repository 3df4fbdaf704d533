"""The remedies for shortcuts on the toy, where the best worst group is known: that of the
classifier which reads the core feature alone. The remedies are those that text models use."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from genvsdisc.data.rows import Ints
from genvsdisc.papers.shortcut.simulations.data import SPLITS, Sample, core_log_odds, draw
from genvsdisc.papers.shortcut.simulations.fit import fit, optimise, tensors
from genvsdisc.papers.shortcut.simulations.models import FAMILIES, Classifier, Mlp
from genvsdisc.papers.shortcut.simulations.toys import accuracies
from genvsdisc.papers.shortcut.specs import ToyRemediesSpec
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.defences import GroupDro, LastLayer
from genvsdisc.store.specs.training import DEFAULT_RECIPE
from genvsdisc.training import device as devices
from genvsdisc.training.defences import balanced, group_dro, last_layer


def _groups(sample: Sample) -> list[Ints]:
    group = 2 * sample.attribute + sample.label
    return [np.flatnonzero(group == g) for g in np.unique(group)]


def _fit_balanced(
    model: Classifier, samples: dict[str, Sample], spec: ToyRemediesSpec, step_size: float
) -> None:
    """GroupDRO. With a step size of 0 the groups keep equal weights: balanced sampling."""
    train, validation, size = samples["train"], samples["validation"], spec.recipe.batch_size
    (x, y), groups = tensors(train), _groups(train)
    rng, log_q = np.random.default_rng(spec.seed), np.zeros(len(groups))

    def losses() -> Iterator[Tensor]:
        for _ in range(math.ceil(len(x) / size)):
            rows, drawn = balanced.draw(groups, size, rng)
            logits = np.column_stack([np.zeros(size), model.log_odds(train.x[rows])])
            weights = group_dro.reweigh(log_q, logits, train.label[rows], drawn, step_size)
            parts = [drawn == g for g in np.unique(drawn)]
            terms = [
                weights[part].sum() * model.loss(x[rows[part]], y[rows[part]]) for part in parts
            ]
            yield torch.stack(terms).sum() / size

    def worst_group() -> float:
        right = (model.log_odds(validation.x) > 0) == validation.label
        return min(float(right[rows].mean()) for rows in _groups(validation))

    model.load_state_dict(optimise(model, losses, {"": worst_group}, spec.recipe)[""].weights)


@torch.no_grad()
def _refit(model: Mlp, validation: Sample) -> None:
    features, layer = model.layers[:-1](tensors(validation)[0]).double().numpy(), model.layers[-1]
    assert isinstance(layer, nn.Linear)
    last_layer.refit(layer, features, validation.label, _groups(validation), LastLayer().penalty)


def _models(
    spec: ToyRemediesSpec, samples: dict[str, Sample]
) -> Iterator[tuple[str, str, Classifier]]:
    """Yields each model's name, its recipe and the model. Use each before taking the next."""
    point = spec.point
    for name, model_class in FAMILIES["mlp"].items():
        for recipe in (DEFAULT_RECIPE, "balanced", "group_dro"):
            torch.manual_seed(spec.seed)
            model = model_class(2 + point.noise, point.width, point.depth)
            if recipe == DEFAULT_RECIPE:
                kept = fit(model, samples["train"], samples["validation"], spec.recipe)
                model.load_state_dict(kept["val_accuracy"].weights)
            else:
                step_size = GroupDro().step_size if recipe == "group_dro" else 0
                _fit_balanced(model, samples, spec, step_size)
            yield name, recipe, model
            if recipe == DEFAULT_RECIPE and isinstance(model, Mlp):
                _refit(model, samples["validation"])
                yield name, "last_layer", model


@devices.fast_arithmetic()
def run(spec: ToyRemediesSpec, task: Task) -> None:
    samples = {split: draw(spec.data, spec.point, split, spec.seed) for split in SPLITS}
    rows = [
        {"model": name, "recipe": recipe} | accuracies(model.log_odds, samples)
        for name, recipe, model in _models(spec, samples)
    ]
    best = accuracies(partial(core_log_odds, spec.data, spec.point), samples)
    rows.append({"model": "core_only", "recipe": DEFAULT_RECIPE} | best)
    results = pd.DataFrame(rows).assign(dataset="toy", seed=spec.seed)
    results.to_parquet(task.output / "results.parquet")
