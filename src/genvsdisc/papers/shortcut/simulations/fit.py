"""One run of Adam serves both stopping rules: each keeps what it would have kept alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from genvsdisc.config.shortcut import ToyRecipe
from genvsdisc.errors import UserError
from genvsdisc.papers.shortcut.simulations.data import Sample
from genvsdisc.papers.shortcut.simulations.models import Classifier


@dataclass
class Kept:
    score: float = -math.inf
    epoch: int = 0
    weights: dict[str, Tensor] = field(default_factory=dict)


def _tensors(sample: Sample) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(sample.x).float(), torch.from_numpy(sample.label)


def fit(model: Classifier, train: Sample, validation: Sample, recipe: ToyRecipe) -> dict[str, Kept]:
    """By rule. The validation loss is the model's own: a density's is -log p(x | y)."""
    (x, y), (held_x, held_y) = _tensors(train), _tensors(validation)
    optimiser = torch.optim.Adam(model.parameters(), recipe.learning_rate, fused=True)
    rules: dict[str, Callable[[], float]] = {
        "val_accuracy": lambda: (model(held_x).argmax(1) == held_y).float().mean().item(),
        "val_loss": lambda: -model.loss(held_x, held_y).item(),
    }
    kept = {rule: Kept() for rule in rules}
    for epoch in range(1, recipe.epochs + 1):
        patient = [rule for rule in rules if epoch - kept[rule].epoch <= recipe.patience]
        if not patient:
            break
        for rows in torch.randperm(len(x)).split(recipe.batch_size):
            optimiser.zero_grad()
            model.loss(x[rows], y[rows]).backward()
            optimiser.step()
        with torch.no_grad():
            for rule in patient:
                if not math.isfinite(score := rules[rule]()):
                    raise UserError("A toy model diverged. Lower its recipe's learning_rate.")
                if score > kept[rule].score:
                    weights = {name: value.clone() for name, value in model.state_dict().items()}
                    kept[rule] = Kept(score, epoch, weights)
    return kept
