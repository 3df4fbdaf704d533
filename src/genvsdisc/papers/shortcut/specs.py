"""The specs of the shortcut paper's toy experiments and parameter counts."""

import math

from genvsdisc.config.shortcut import Family, ToyData, ToyPoint, ToyRecipe
from genvsdisc.store.specs.base import (
    Spec,
)
from genvsdisc.store.specs.training import Architecture, Recipe


class ToySpec(Spec):
    """Both models of a family, under both stopping rules, at each point."""

    stage, version, runner = "simulate", 1, "genvsdisc.papers.shortcut.simulations.toys:run"

    family: Family
    data: ToyData
    recipe: ToyRecipe
    points: tuple[ToyPoint, ...]
    seed: int
    maps: bool  # of the decision boundaries

    def rough_seconds(self) -> float:
        recipe, at = self.recipe, self.points[0]
        tokens, fixed = (1, 8e-4) if self.family == "mlp" else (12 * (at.noise + 2), 4e-3)
        flops = 6 * (at.n_train + self.data.n_validation / 2) * tokens * at.depth * at.width**2
        epoch = fixed * (1 + math.ceil(at.n_train / recipe.batch_size)) + flops / 3e10
        return len(self.points) * recipe.epochs * epoch  # two fits, that stop half-way


class ToyCountSpec(Spec):
    stage, version, runner = "simulate", 1, "genvsdisc.papers.shortcut.simulations.toys:run_counts"

    family: Family
    point: ToyPoint


class CountSpec(Spec):
    """The parameters of a text model."""

    stage, version, runner = "simulate", 1, "genvsdisc.papers.shortcut.simulations.counts:run"

    paradigm: str
    size: str
    architecture: Architecture
    recipe: Recipe
    words: int
