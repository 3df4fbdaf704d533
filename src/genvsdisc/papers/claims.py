"""How a paper's claim is written down, so that the report can test it.

A claim is about a difference between paired results. A step (column, a, b) pairs the rows of its
evidence that differ only in that column, and takes the value at a minus the value at b. A second
step does the same to those differences. With no step, the claim is about the value itself.

For example, "AR leaks more than DISC" has the value "auroc" and the step
("paradigm", "ar", "disc").
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Literal

from genvsdisc.config.settings import Settings
from genvsdisc.models.registry import PARADIGM_OF
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.keys import Node
from genvsdisc.store.specs.base import Spec
from genvsdisc.store.specs.results import AggregateSpec, Cell


class End(Enum):
    """Stands for the least or the greatest value that a column has among the results."""

    LEAST = "least"
    MOST = "most"


@dataclass(frozen=True)
class AtMost:
    limit: float


LEAST, MOST = End.LEAST, End.MOST
Step = tuple[str, Any, Any]
# The effect is above 0; close to 0; not much below 0; or a count of counterexamples, which is 0.
Expectation = Literal["greater", "flat", "no worse", "none"]
# What another reasonable choice can change: the attack, the form of the logits, or the training.
Part = Literal["attack", "logits", "training"]

MODEL_KEYS = ("paradigm", "size", "n_train")
# What the columns of an attack's result hold when no study varies its training or its attack.
UNVARIED = {"clip": 0, "temperature": 1, "queries": 0, "fixed_epochs": 0}
ORDINARY_MODEL = UNVARIED | {"pretrained": False}
LARGE = "large"  # the size that the membership paper's claims are about, unless they name another


@dataclass(frozen=True, eq=False)
class Evidence:
    """A table of results that claims are tested on, gathered from the inputs of a paper's figures
    and tables."""

    name: str  # unique among all papers
    selects: Callable[[Spec], bool]  # which of those inputs belong to it
    keys: tuple[str, ...]  # the columns that tell its rows apart, beside dataset and seed
    prepare: str | None = None  # module:function under `genvsdisc.papers`, which adds columns
    # A simulated sweep varies its settings from a base point. If given, `prepare` gets that too.
    base_point: Callable[[Settings], dict[str, Any]] | None = None
    # For evidence on text models: what it depends on, and the stored result behind one cell.
    parts: tuple[Part, ...] = ()
    result_of: Callable[[Graph, Cell], Node] = lambda graph, cell: graph.attack(cell)
    study: str = ""  # the one figure or table that it comes from, if that has models of its own


def attack_evidence(name: str) -> Evidence:
    """The results of the attacks on text models, as `inputs.attack_results` plans them."""
    return Evidence(
        name,
        selects=lambda spec: isinstance(spec, AggregateSpec) and spec.cells[0].suite == "grid",
        keys=(*MODEL_KEYS, "attack", *ORDINARY_MODEL),
        prepare="evidence:attacks",
        parts=("attack", "logits", "training"),
    )


def study_evidence(artefact: str, prepare: str = "evidence:attacks") -> Evidence:
    """The attacks behind one figure or table, whose models have settings of their own."""
    return Evidence(
        artefact.rpartition("/")[2],
        selects=lambda spec: isinstance(spec, AggregateSpec),
        keys=(*MODEL_KEYS, "attack", *ORDINARY_MODEL),
        prepare=prepare,
        parts=("attack",),
        study=artefact,
    )


@dataclass(frozen=True)
class Headline:
    """A claim in plain words. Its paper's first such claim, which must have one step and its
    `measure`, is also drawn."""

    text: str  # to follow "says that"
    measure: str = ""  # a sentence, with {0} and {1} for the means of the step's two sides
    sides: tuple[str, str] = ("Generative", "Discriminative")
    axis: str = ""
    setting: str = "in this run"  # to follow "That holds"


@dataclass(frozen=True)
class Correction:
    """What we say against the paper, as long as the effect's interval lies wholly `below`."""

    text: str
    measure: str  # what the size of the effect stands for
    below: float = 0


@dataclass(frozen=True, eq=False)
class Claim:
    section: str  # where the paper makes the claim
    text: str  # in our words
    evidence: Evidence
    value: str  # the column that is compared
    steps: tuple[Step, ...]
    # Only the rows with these values count. A tuple allows each of its values.
    where: dict[str, Any] = field(default_factory=dict)
    expect: Expectation = "greater"
    # False if the paper makes the claim without testing it. Our test of it then counts as neither
    # reproducing nor contradicting the paper.
    tested_there: bool = True
    headline: Headline | None = None  # if the report opens with it
    correction: Correction | None = None
    shown_in: str = ""  # the figure or table whose results test it, if not the whole paper's
    value_range: tuple[float, float] = (0, 1)
    # True if it follows from mathematics, so that testing it checks our code and finds nothing.
    is_identity: bool = False
    paper_layers: int | None = None  # the depth of the models that the paper makes it about
    # The same claim on a study of ours. That decides, unless the paper's own models have been run.
    stand_in: "Claim | None" = None

    def or_on(self, evidence: Evidence, **where: Any) -> "Claim":
        """With a `stand_in`, whose `where` is this one's with the changes given."""
        other = replace(
            self, evidence=evidence, where=_given(self.where | where), shown_in=evidence.study
        )
        return replace(self, stand_in=other)

    @property
    def effect_range(self) -> tuple[float, float]:
        least, most = self.value_range
        for _ in self.steps:
            least, most = least - most, most - least
        return least, most

    @property
    def paradigms(self) -> set[str]:
        """Those that it is about: all of them, if it names none."""
        named = self.where.get("paradigm", ())
        scorings = [*(named if isinstance(named, tuple) else [named])]
        scorings += [x for column, *levels in self.steps if column == "paradigm" for x in levels]
        return {PARADIGM_OF[name] for name in scorings or PARADIGM_OF}


def _given(where: dict[str, Any]) -> dict[str, Any]:
    return {column: level for column, level in where.items() if level is not None}


def _fields_among(given: dict[str, Any]) -> dict[str, Any]:
    """Takes them out of `given`."""
    return {name: given.pop(name) for name in Claim.__dataclass_fields__ if name in given}


class ClaimsOn:
    """Makes claims that share their evidence, with defaults for their fields and for `where`."""

    def __init__(
        self, evidence: Evidence, value: str = "", shown_in: str = "", **where: Any
    ) -> None:
        self.evidence, self.where = evidence, where
        self.fields: dict[str, Any] = {"value": value, "shown_in": shown_in} | _fields_among(where)

    def __call__(self, section: str, text: str, *steps: Step, **given: Any) -> Claim:
        """A keyword is a field of `Claim`, or a column for its `where`. None lifts a default."""
        fields = _fields_among(given)
        # A default cannot fix a column whose levels the claim compares.
        stepped = {column for column, _, _ in steps}
        where = {key: level for key, level in self.where.items() if key not in stepped} | given
        return Claim(
            section, text, self.evidence, steps=steps, where=_given(where), **self.fields | fields
        )
