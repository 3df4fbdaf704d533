"""The remedies for shortcuts on the toy, where the best worst group is known: that of the
classifier which reads the core feature alone. The remedies are those that text models use."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from genvsdisc.data.rows import Floats, Ints, equal_weights
from genvsdisc.papers.shortcut.simulations.data import SPLITS, Sample, core_log_odds, draw
from genvsdisc.papers.shortcut.simulations.fit import (
    Epoch,
    fit,
    optimise,
    shuffled_batches,
    tensors,
)
from genvsdisc.papers.shortcut.simulations.models import FAMILIES, Classifier, GroupMade, Mlp
from genvsdisc.papers.shortcut.simulations.toys import accuracies
from genvsdisc.papers.shortcut.specs import ToyRemediesSpec
from genvsdisc.store.folders import Task
from genvsdisc.store.specs.defences import GroupDro, LastLayer
from genvsdisc.store.specs.training import DEFAULT_RECIPE
from genvsdisc.training import device as devices
from genvsdisc.training.defences import balanced, group_dro, last_layer


def _cells(sample: Sample) -> Ints:
    return 2 * sample.attribute + sample.label


def _groups(sample: Sample) -> list[Ints]:
    cells = _cells(sample)
    return [np.flatnonzero(cells == cell) for cell in np.unique(cells)]


def _weighted_loss(model: Classifier, train: Sample, rows: Ints, weights: Floats) -> Tensor:
    """A model gives only its mean loss, but the rows of one cell share their weight."""
    (x, y), cells = tensors(train), _cells(train)[rows]
    parts = (cells == cell for cell in np.unique(cells))
    terms = [weights[part].sum() * model.loss(x[rows[part]], y[rows[part]]) for part in parts]
    return torch.stack(terms).sum() / len(rows)


def _balanced(model: Classifier, train: Sample, spec: ToyRemediesSpec, step_size: float) -> Epoch:
    """GroupDRO. With a step size of 0 the groups keep equal weights: balanced sampling."""
    groups, size = _groups(train), spec.recipe.batch_size
    rng, log_q = np.random.default_rng(spec.seed), np.zeros(len(groups))

    def losses() -> Iterator[Tensor]:
        for _ in range(math.ceil(len(train.x) / size)):
            rows, drawn = balanced.draw(groups, size, rng)
            logits = np.column_stack([np.zeros(size), model.log_odds(train.x[rows])])
            weights = group_dro.reweigh(log_q, logits, train.label[rows], drawn, step_size)
            yield _weighted_loss(model, train, rows, weights)

    return losses


def _weighted(model: Classifier, train: Sample, spec: ToyRemediesSpec) -> Epoch:
    weights = equal_weights(_groups(train), len(train.x))

    def losses() -> Iterator[Tensor]:
        for batch in torch.randperm(len(train.x)).split(spec.recipe.batch_size):
            rows = batch.numpy()
            yield _weighted_loss(model, train, rows, weights[rows])

    return losses


def _prompted(model: Classifier, train: Sample, spec: ToyRemediesSpec) -> Epoch:
    return shuffled_batches(model, replace(train, label=_cells(train)), spec.recipe.batch_size)


REMEDIES: dict[str, Callable[[Classifier, Sample, ToyRemediesSpec], Epoch]] = {
    "balanced": partial(_balanced, step_size=0),
    "weighted": _weighted,
    "group_dro": partial(_balanced, step_size=GroupDro().step_size),
    "group_prompt": _prompted,
}


def _fit_remedy(
    model: Classifier, remedy: str, samples: dict[str, Sample], spec: ToyRemediesSpec
) -> None:
    """Each keeps the weights with the best worst group on the validation rows. There is no
    patience, since a density's worst group falls for a hundred epochs before it rises."""
    validation = samples["validation"]
    recipe = spec.recipe.model_copy(update={"patience": spec.recipe.epochs})

    def worst_group() -> float:
        right = (model.log_odds(validation.x) > 0) == validation.label
        return min(float(right[rows].mean()) for rows in _groups(validation))

    losses = REMEDIES[remedy](model, samples["train"], spec)
    model.load_state_dict(optimise(model, losses, {"": worst_group}, recipe)[""].weights)


@torch.no_grad()
def _refit(model: Mlp, validation: Sample) -> None:
    features, layer = model.layers[:-1](tensors(validation)[0]).double().numpy(), model.layers[-1]
    assert isinstance(layer, nn.Linear)
    last_layer.refit(layer, features, validation.label, _groups(validation), LastLayer().penalty)


def _models(
    spec: ToyRemediesSpec, samples: dict[str, Sample]
) -> Iterator[tuple[str, str, Classifier]]:
    """Yields each model's name, its recipe and the model. Use each before taking the next."""

    def new(model_class: type[Classifier]) -> Classifier:
        torch.manual_seed(spec.seed)
        return model_class(2 + spec.point.noise, spec.point.width, spec.point.depth)

    for name, model_class in FAMILIES["mlp"].items():
        model = new(model_class)
        kept = fit(model, samples["train"], samples["validation"], spec.recipe)
        model.load_state_dict(kept["val_accuracy"].weights)
        yield name, DEFAULT_RECIPE, model
        for remedy in ("balanced", "weighted", "group_dro"):
            _fit_remedy(remedied := new(model_class), remedy, samples, spec)
            yield name, remedy, remedied
        if isinstance(model, Mlp):
            _refit(model, samples["validation"])
            yield name, "last_layer", model
        else:
            _fit_remedy(remedied := new(GroupMade), "group_prompt", samples, spec)
            yield name, "group_prompt", remedied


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
