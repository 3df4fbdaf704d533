"""The specs of the stages that start from stored logits, up to the drawing of a figure."""

from typing import Annotated, Any, Literal

from pydantic import Field

from genvsdisc.store.specs.base import (
    Frozen,
    Number,
    Positive,
    PositiveReal,
    Seed,
    Spec,
    TrainingSize,
)
from genvsdisc.store.specs.training import DEFAULT_RECIPE


class BlindSpec(Spec):
    """The blind control: an attack that sees the texts and no model. Its scores are kept beside
    the logits, so that nothing after extraction needs the texts."""

    stage, version, runner = "extract", 1, "genvsdisc.attacks.stages:run_blind"

    n_train: TrainingSize
    seed: Seed
    with_validation: bool = False  # those rows are members too


class AttackSettings(Frozen):
    likelihood: Literal["mean", "sum"]
    folds: Annotated[int, Number, Field(ge=2)]
    trees: Positive
    depth: Positive
    learning_rate: PositiveReal
    max_rows: Annotated[int, Number, Field(ge=100)]


class Mitigation(Frozen):
    """What a service does to its logits, or to its callers, to hinder an attack."""

    clip: float | None = None
    temperature: float = 1.0
    queries: int | None = None  # forward passes that the attacker may use


# The sets of attacks that are run and stored together. "grid" is run on every model of the grid,
# "channels" in audits and in the study of channels, and "calibrated" needs reference models.
# "public" needs the pretrained model. "strongest" is all but "calibrated", and the best of them.
Suite = Literal["grid", "channels", "calibrated", "public", "strongest", "audit"]


class AttackSpec(Spec):
    stage, version, runner = "attack", 3, "genvsdisc.attacks.stages:run_attack"

    settings: AttackSettings
    mitigation: Mitigation = Mitigation()
    suite: Suite = "grid"
    references: int = 0  # their logits are upstream, under REFERENCE and a number
    epoch: int | None = None  # of the snapshot to attack
    attack_versions: tuple[str, ...] = ()  # see `attacks.registry.versions`


class Cell(Frozen):
    """One model's place in the grid, and how a study varies its training or its attack."""

    dataset: str
    paradigm: str
    size: str
    n_train: TrainingSize
    seed: Seed
    recipe: str = DEFAULT_RECIPE
    fixed_epochs: int | None = None  # with no early stopping
    correlation: float | None = None  # of style with label, in a styled copy of the data set
    reference: int | None = None
    snapshots: tuple[int, ...] = ()
    mitigation: Mitigation = Mitigation()
    suite: Suite = "grid"
    epoch: int | None = None
    likelihood: Literal["mean", "sum"] | None = None  # in place of the setting attack.likelihood

    def as_trained(self) -> "Cell":
        """The same cell without the fields that concern only its attack."""
        return self.model_copy(update=_UNVARIED_ATTACK)


_UNVARIED_ATTACK = {
    name: Cell.model_fields[name].default for name in ("mitigation", "suite", "epoch", "likelihood")
}


class AggregateSpec(Spec):
    stage, version, runner = "aggregate", 2, "genvsdisc.metrics.aggregate:run"

    cells: tuple[Cell, ...]  # cell i has the upstream folder named str(i)


DepartureKind = Literal[
    "scale", "data", "size", "objective", "budget", "stopping", "settings", "subset"
]


class Departure(Frozen):
    """One way in which a run differs from the paper's. `papers.departures` finds them."""

    kind: DepartureKind
    text: str  # a sentence
    paradigms: tuple[str, ...] = ()  # those that it concerns, if not all
    recipe: str | None = None  # the same


class DrawSpec(Spec):
    stage, version, runner = "draw", 2, "genvsdisc.papers.draw:run"

    artefact: str
    artefact_version: int  # always 1: the manifest says which code drew it
    notes: tuple[str, ...]  # its departures from the paper, which are printed on it
    parameters: dict[str, Any]  # for its drawer


LEAST_JUDGED = 20  # rows. Among many smaller groups, chance alone makes one look hopeless


class GroupsSpec(Spec):
    stage, version, runner = "evaluate", 2, "genvsdisc.metrics.evaluate:run"

    least: Positive = 1  # the rows that a group needs, to be judged
    tuned: bool = False  # also give the worst group under a threshold that is set for the groups


class GroupsAggregateSpec(Spec):
    stage, version, runner = "aggregate", 3, "genvsdisc.metrics.aggregate:run_groups"

    cells: tuple[Cell, ...]


class HistorySpec(Spec):
    """The validation history of each cell's model."""

    stage, version, runner = "aggregate", 1, "genvsdisc.metrics.aggregate:run_history"

    cells: tuple[Cell, ...]
