"""The axes of the grid, which has one model for each combination of their values."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from genvsdisc.errors import suggest
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.store.specs.base import Frozen, Listed, Seed, TrainingSize

AXES = ("datasets", "paradigms", "sizes", "n_train", "seeds", "recipe")


def known(name: str, valid: Any, what: str) -> str:
    if name not in valid:
        raise ValueError(f"unknown {what} '{name}'. {suggest(name, valid)}")
    return name


ParadigmName = Annotated[str, AfterValidator(lambda name: known(name, PARADIGMS, "paradigm"))]


class Axes(Frozen):
    """Values for some axes of the grid. An empty axis stands for all that the scale has."""

    datasets: Annotated[tuple[str, ...], Listed] = ()
    paradigms: Annotated[tuple[ParadigmName, ...], Listed] = ()
    sizes: Annotated[tuple[str, ...], Listed] = ()
    n_train: Annotated[tuple[TrainingSize, ...], Listed] = ()
    seeds: Annotated[tuple[Seed, ...], Listed] = ()
    recipe: Annotated[tuple[Annotated[str, BeforeValidator(str)], ...], Listed] = ()

    @property
    def given(self) -> dict[str, Any]:
        """The axes that are not empty."""
        return {axis: values for axis, values in self if values}
