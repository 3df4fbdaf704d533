"""The specs of the membership paper's own simulations and measurements."""

from typing import Literal

from genvsdisc.config.studies import LdaData, LdaExample
from genvsdisc.store.specs.base import Spec
from genvsdisc.store.specs.results import Cell


class LdaSpec(Spec):
    """Logistic regression against LDA, at every combination of d, n_train, mu and seed."""

    stage, version, runner = "simulate", 1, "genvsdisc.papers.membership.simulations.lda:run"

    toy: LdaData
    d: tuple[int, ...]
    n_train: tuple[int, ...]
    mu: tuple[float, ...]
    prior: float
    contamination: float
    seeds: tuple[int, ...]

    def rough_seconds(self) -> float:
        fits = len(self.n_train) * len(self.mu) * len(self.seeds)
        return 1e-7 * self.toy.n_test * sum(self.d) * fits


class ThresholdSpec(Spec):
    """Lemma 3.3 at every threshold, on one sample (Figure 4)."""

    stage, version = "simulate", 1
    runner = "genvsdisc.papers.membership.simulations.lda:run_thresholds"

    toy: LdaData
    example: LdaExample
    seed: int


class LemmaSpec(Spec):
    """Searches random finite distributions for a counterexample to Lemmas 3.1 and 3.2."""

    stage, version, runner = "simulate", 1, "genvsdisc.papers.membership.simulations.lemmas:run"

    trials: int  # for each seed
    seeds: tuple[int, ...]


class StatisticsSpec(Spec):
    """The sizes, text lengths and class shares of one data set's splits (Table 7)."""

    stage, version = "aggregate", 1
    runner = "genvsdisc.papers.membership.measurements.statistics:run"


class DivergenceSpec(Spec):
    """The divergences of Table 3. The logits of `cells[i]` are the upstream folder named str(i)."""

    stage, version = "aggregate", 3
    runner = "genvsdisc.papers.membership.measurements.divergence:run"

    cells: tuple[Cell, ...]
    bins: int
    likelihood: Literal["mean", "sum"]


class TimingSpec(Spec):
    """The training times of Table 5. Its upstream folders are named as in `DivergenceSpec`."""

    stage, version = "aggregate", 2
    runner = "genvsdisc.papers.membership.measurements.timing:run"

    cells: tuple[Cell, ...]
