"""The settings and specs of the shortcut paper. `specs` says how they are hashed."""

import math
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from genvsdisc.plan.specs import (
    Access,
    Architecture,
    Cell,
    Count,
    Frozen,
    Listed,
    Number,
    Positive,
    PositiveReal,
    Recipe,
    Seed,
    Spec,
)
from genvsdisc.plan.studies import Positives, ToySize

STYLES = ("shakespearean", "genz")  # of the lower and of the upper half of the labels
API_BACKENDS = ("anthropic", "openai")
MODEL_BACKENDS = (*API_BACKENDS, "transformers")

Correlation = Annotated[float, Number, Field(ge=0.5, le=1)]
Backend = Literal["rules", "file", "transformers", "openai", "anthropic"]
Family = Literal["mlp", "transformer"]
ToyAxis = Literal["noise", "core", "ratio", "n_train", "width", "depth"]


class Prompts(Frozen):
    """Each style, as it is described to a language model."""

    shakespearean: str
    genz: str


class Rewriter(Access):
    backend: Backend
    model: str | None
    prompts: Prompts

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for key, users in (
            ("model", MODEL_BACKENDS),
            ("path", ("file",)),
            ("base_url", API_BACKENDS),
        ):
            if getattr(self, key) and self.backend not in users:
                raise ValueError(f"`{key}` is for the backend {' or '.join(users)}: name one.")
            if not getattr(self, key) and self.backend in users and key != "base_url":
                raise ValueError(f"the backend {self.backend} needs a `{key}`.")
        return self


class RewriteSpec(Spec):
    stage, version, runner = "rewrite", 1, "genvsdisc.style.rewrite:run"

    backend: Backend
    model: str | None  # for a file, its SHA-256
    prompts: Prompts | None


class StyledSpec(Spec):
    """The rows of upstream `rewrites`, each in the style that its label makes likely."""

    stage, version, runner = "prepare", 1, "genvsdisc.style.styled:run"

    dataset: str
    classes: int
    correlation: float


class QualitySpec(Spec):
    """Kept beside the logits, as the blind control is, since it needs the text."""

    stage, version, runner = "extract", 1, "genvsdisc.style.quality:run"

    dataset: str


class GroupsSpec(Spec):
    stage, version, runner = "evaluate", 1, "genvsdisc.groups.stage:run"


class GroupsAggregateSpec(Spec):
    stage, version, runner = "aggregate", 2, "genvsdisc.artefacts.aggregate:run_groups"

    cells: tuple[Cell, ...]


class ToyPoint(Frozen):
    noise: Count  # dimensions
    core: PositiveReal  # the core feature's class mean
    ratio: PositiveReal  # its variance over the spurious feature's
    n_train: ToySize
    width: Positive
    depth: Positive


class ToyData(Frozen):
    correlation: Annotated[float, Number, Field(ge=0.5, lt=1)]
    spurious_mean: PositiveReal
    spurious_sigma: PositiveReal
    noise_sigma: PositiveReal
    n_validation: ToySize
    n_test: Annotated[int, Number, Field(ge=100)]


class ToyRecipe(Frozen):
    learning_rate: PositiveReal
    batch_size: Positive
    epochs: Positive
    patience: Positive


class ToySweep(Frozen):
    """The `crossed` axes take every combination. The others vary one at a time from `base`."""

    recipe: ToyRecipe
    base: ToyPoint
    noise: Annotated[tuple[Count, ...], Listed]
    core: Annotated[tuple[PositiveReal, ...], Listed]
    ratio: Annotated[tuple[PositiveReal, ...], Listed]
    n_train: Annotated[tuple[ToySize, ...], Listed]
    width: Positives
    depth: Positives
    crossed: tuple[ToyAxis, ...]

    def points(self) -> list[ToyPoint]:
        """The base comes first."""
        changes: list[dict[str, Any]] = [{}]
        changes += [{a: value} for a in ToyPoint.model_fields for value in getattr(self, a)]
        combinations = product(*(getattr(self, axis) for axis in self.crossed))
        changes += [dict(zip(self.crossed, values, strict=True)) for values in combinations]
        return list(dict.fromkeys(self.base.model_copy(update=change) for change in changes))


class Toys(Frozen):
    seeds: Annotated[tuple[Seed, ...], Listed]
    data: ToyData
    mlp: ToySweep
    transformer: ToySweep


class ToySpec(Spec):
    """Both models of a family, under both stopping rules, at each point."""

    stage, version, runner = "simulate", 1, "genvsdisc.toys.study:run"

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
    stage, version, runner = "simulate", 1, "genvsdisc.toys.study:run_counts"

    family: Family
    point: ToyPoint


class CountSpec(Spec):
    """The parameters of a text model."""

    stage, version, runner = "simulate", 1, "genvsdisc.training.counts:run"

    paradigm: str
    size: str
    architecture: Architecture
    recipe: Recipe
    words: int
