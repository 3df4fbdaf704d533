"""The other reasonable choices under which each claim is judged again."""

from dataclasses import dataclass, field
from typing import Any

from genvsdisc.models.registry import PARADIGMS
from genvsdisc.papers.claims import Part
from genvsdisc.store.specs.results import Cell


@dataclass(frozen=True, eq=False)
class Choice:
    name: str  # as in sensitivity.csv
    description: str
    part: Part | None  # what it changes; None if it only leaves models out
    change: dict[str, Any] = field(default_factory=dict)  # to each cell

    def can_change(self, paradigm: str) -> bool:
        return self.part != "logits" or bool(PARADIGMS[paradigm].likelihood_scoring)

    def applied_to(self, cell: Cell) -> Cell:
        return cell.model_copy(update=self.change) if self.can_change(cell.paradigm) else cell


STRONGEST = Choice(
    "strongest attack",
    "The best of our attacks, chosen on other rows than it scores, stands in for the paper's GBM.",
    "attack",
    {"suite": "strongest"},
)
ONLY_LEARNED = Choice(
    "only models that learned",
    "A model that does no better than guessing is left out, with the one that it is paired with.",
    None,
)
CHOICES = (
    STRONGEST,
    Choice(
        "summed likelihoods",
        "A generative logit is the sum over tokens, as the paper writes it. That weakens the "
        "paper's attack and is no defence, since an attacker can divide by the length.",
        "logits",
        {"likelihood": "sum"},
    ),
    Choice(
        "equal exposure",
        "Every paradigm sees each row equally often, and keeps its last weights.",
        "training",
        {"recipe": "equal_exposure"},
    ),
    Choice(
        "late patience",
        "Patience counts only once a model beats the majority class.",
        "training",
        {"recipe": "late_patience"},
    ),
    Choice(
        "last epoch",
        "DISC and MLM keep their last weights, and not those with the lowest validation loss.",
        "training",
        {"recipe": "last_epoch"},
    ),
    ONLY_LEARNED,
)
