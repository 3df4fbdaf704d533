"""A model's answers, and the view of them that an attack is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from genvsdisc.data.rows import Bools, Floats, Ints
from genvsdisc.metrics.transforms import exposed, log_odds
from genvsdisc.store.specs.results import AttackSettings


@dataclass(frozen=True)
class Outputs:
    """A model's answers for N rows of known membership, in K classes."""

    member: Bools  # (N,)
    label: Ints  # (N,)
    logits: Floats  # (N, K)
    prediction: Ints  # (N,)
    n_tokens: Ints | None = None  # (N,) if the logits are log-likelihoods summed over tokens
    blocks: Ints | None = None  # (N,) for a stored model, so that its results can be paired
    # (N,) numbers that rows share if they are alike, or are copies: see `repeats`.
    alike: Ints | None = None
    examples: Ints | None = None
    public: Floats | None = None  # (N,) the pretrained model's score at the label: see `public`
    groups: Ints | None = None  # (N,) if a row is to be compared only with those of its own group
    ease: Floats | None = None  # (N,) its margin under a model that never saw it: see `difficulty`

    def take(self, rows: Ints | Bools) -> "Outputs":
        return replace(self, **{name: a[rows] for name, a in vars(self).items() if a is not None})


@dataclass(frozen=True)
class View:
    """What an attack's function is given. Only a learned attack may read `outputs.member`."""

    outputs: Outputs
    settings: AttackSettings
    # These two are only for the calibrated attacks. `population` is the same model on rows that no
    # model was trained on. `references` are the reference models on the same rows, in order.
    population: "View | None" = None
    references: Sequence["View"] = ()
    tell: Callable[[str], None] = lambda name: None  # is told as each slow attack begins

    @cached_property
    def logits(self) -> Floats:
        """(N, K), as a service would return them."""
        return exposed(self.outputs.logits, self.outputs.n_tokens, self.settings.likelihood)

    @cached_property
    def per_token(self) -> Floats:
        """(N, K): likelihoods as means, even if a service sums them. Other logits as they are."""
        return exposed(self.outputs.logits, self.outputs.n_tokens, "mean")

    @cached_property
    def log_odds(self) -> Floats:
        """(N, K): the probabilities as log p / (1 - p), which does not saturate as p does."""
        return log_odds(self.logits)

    @cached_property
    def scores(self) -> dict[str, Floats]:
        """Those of the attacks that have been run on it, by name."""
        return {}

    @cached_property
    def chosen(self) -> dict[str, str]:
        """For each attack that chooses among the others: the one that it took most often."""
        return {}

    def at_label(self, values: Floats) -> Floats:
        """Picks each row's value for its true class, from (N, K) to (N,)."""
        return values[np.arange(len(values)), self.outputs.label]
