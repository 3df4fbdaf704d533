"""How a paper's claim is written down, so that the report can test it.

A claim is about a difference between paired results. A step (column, a, b) pairs the rows of its
evidence that differ only in that column, and takes the value at a minus the value at b. A second
step does the same to those differences. With no step, the claim is about the value itself.

For example, "AR leaks more than DISC" has the value "auroc" and the step
("paradigm", "ar", "disc").
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

from genvsdisc.config.settings import Settings
from genvsdisc.store.specs.base import Spec
from genvsdisc.store.specs.results import AggregateSpec


class End(Enum):
    """Stands for the least or the greatest value that a column has among the results."""

    LEAST = "least"
    MOST = "most"


LEAST, MOST = End.LEAST, End.MOST
Step = tuple[str, Any, Any]

MODEL_KEYS = ("paradigm", "size", "n_train")
# What the columns of an attack's result hold when no study varies its training or its attack.
UNVARIED = {"clip": 0, "temperature": 1, "queries": 0, "fixed_epochs": 0}
ORDINARY_MODEL = UNVARIED | {"pretrained": False}


@dataclass(frozen=True, eq=False)
class Evidence:
    """A table of results that claims are tested on, gathered from the inputs of a paper's figures
    and tables."""

    name: str  # unique among all papers
    selects: Callable[[Spec], bool]  # which of those inputs belong to it
    keys: tuple[str, ...]  # the columns that tell its rows apart, beside dataset and seed
    prepare: str  # module:function under `genvsdisc.papers`, which adds the columns that it needs
    # A simulated sweep varies its settings from a base point. If given, `prepare` gets that too.
    base_point: Callable[[Settings], dict[str, Any]] | None = None


def attack_evidence(name: str) -> Evidence:
    """The results of the attacks on text models, as `inputs.attack_results` plans them."""
    return Evidence(
        name,
        selects=lambda spec: isinstance(spec, AggregateSpec),
        keys=(*MODEL_KEYS, "attack", *ORDINARY_MODEL),
        prepare="evidence:attacks",
    )


@dataclass(frozen=True)
class Claim:
    section: str  # where the paper makes the claim
    text: str  # in our words
    evidence: Evidence
    value: str  # the column that is compared
    steps: tuple[Step, ...]
    where: dict[str, Any] = field(default_factory=dict)  # only the rows with these values count
    expect: Literal["greater", "flat"] = "greater"  # the effect is above 0, or close to 0
    # False if the paper makes the claim without testing it. Our test of it then counts as neither
    # reproducing nor contradicting the paper.
    tested_there: bool = True


class ClaimsOn:
    """Makes claims that share their evidence, with a default `value` and a default `where`."""

    def __init__(self, evidence: Evidence, value: str = "", **where: Any) -> None:
        self.evidence, self.value, self.where = evidence, value, where

    def __call__(
        self,
        section: str,
        text: str,
        *steps: Step,
        value: str | None = None,
        expect: Literal["greater", "flat"] = "greater",
        tested_there: bool = True,
        **where: Any,
    ) -> Claim:
        # A default cannot fix a column whose levels the claim compares.
        stepped = {column for column, _, _ in steps}
        defaults = {key: level for key, level in self.where.items() if key not in stepped}
        where = defaults | where
        compared = value or self.value
        return Claim(section, text, self.evidence, compared, steps, where, expect, tested_there)
