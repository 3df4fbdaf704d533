"""Trains a toy model with Adam, under two rules for early stopping at once.

One rule watches the validation accuracy, and the other the validation loss. Each keeps the weights
that it would have kept in a run of its own.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import torch
from torch import Tensor

from genvsdisc.config.shortcut import ToyRecipe
from genvsdisc.errors import UserError
from genvsdisc.papers.shortcut.simulations.data import Sample
from genvsdisc.papers.shortcut.simulations.models import Classifier

Epoch = Callable[[], Iterator[Tensor]]  # yields the loss of each of an epoch's batches


@dataclass
class Checkpoint:
    """The best weights so far under one stopping rule."""

    score: float = -math.inf
    epoch: int = 0
    weights: dict[str, Tensor] = field(default_factory=dict)


def tensors(sample: Sample) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(sample.x).float(), torch.from_numpy(sample.label)


def shuffled_batches(model: Classifier, train: Sample, batch_size: int) -> Epoch:
    x, y = tensors(train)
    return lambda: (
        model.loss(x[rows], y[rows]) for rows in torch.randperm(len(x)).split(batch_size)
    )


def fit(
    model: Classifier, train: Sample, validation: Sample, recipe: ToyRecipe
) -> dict[str, Checkpoint]:
    """Plain training. The validation loss is the model's own training loss, which for a generative
    model is -log p(x | y)."""
    val_x, val_y = tensors(validation)
    rules: dict[str, Callable[[], float]] = {
        "val_accuracy": lambda: (model(val_x).argmax(1) == val_y).float().mean().item(),
        "val_loss": lambda: -model.loss(val_x, val_y).item(),
    }
    return optimise(model, shuffled_batches(model, train, recipe.batch_size), rules, recipe)


def optimise(
    model: Classifier, losses: Epoch, rules: Mapping[str, Callable[[], float]], recipe: ToyRecipe
) -> dict[str, Checkpoint]:
    """Returns the checkpoint with the highest score under each of the stopping rules."""
    optimiser = torch.optim.Adam(model.parameters(), recipe.learning_rate, fused=True)
    best = {rule: Checkpoint() for rule in rules}
    for epoch in range(1, recipe.epochs + 1):
        running = [rule for rule in rules if epoch - best[rule].epoch <= recipe.patience]
        if not running:
            break
        for loss in losses():
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        with torch.no_grad():
            for rule in running:
                score = rules[rule]()
                if not math.isfinite(score):
                    raise UserError("A toy model diverged. Lower its recipe's learning_rate.")
                if score > best[rule].score:
                    weights = {name: value.clone() for name, value in model.state_dict().items()}
                    best[rule] = Checkpoint(score, epoch, weights)
    return best
