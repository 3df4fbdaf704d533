"""The settings of the studies of defences. results/snapshot/defences.md describes them."""

from typing import Annotated

from pydantic import BeforeValidator

from genvsdisc.config.axes import Axes, ParadigmName
from genvsdisc.store.specs.base import Frozen, Positive, _listed
from genvsdisc.store.specs.data import Roles
from genvsdisc.store.specs.training import Recipe

Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: _listed(value) if value else ())]


class Comparison(Frozen):
    grid: Axes
    recipes: dict[ParadigmName, Names]  # for each paradigm, those that are trained


class FewRows(Comparison):
    """Pretrained models, which need settings of their own."""

    roles: Roles
    max_length: Positive
    training: dict[str, Recipe]


class Contestant(Frozen):
    paradigm: ParadigmName
    recipe: str


class Question(Frozen):
    """Is the generative model as accurate as the encoder, and does it leak no more? Its models
    have the settings of `FewRows`."""

    grid: Axes
    encoder: Contestant
    generative: Contestant
    searched_on: Names  # the data sets on which the two recipes were chosen


class DefenceStudies(Frozen):
    scratch: Comparison
    pretrained: FewRows
    question: Question
    debiasing: Comparison

    @property
    def recipes(self) -> set[str]:
        parts = (self.scratch, self.pretrained, self.debiasing)
        return {name for part in parts for names in part.recipes.values() for name in names}

    @property
    def grids(self) -> list[Axes]:
        return [part.grid for _, part in self]
