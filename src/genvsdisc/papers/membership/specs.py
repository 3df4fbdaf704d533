"""The specs of the membership paper's own simulations and measurements."""

from typing import Literal

from genvsdisc.config.studies import LdaData, LdaExample
from genvsdisc.store.specs.base import Spec
from genvsdisc.store.specs.results import Cell


class LdaSpec(Spec):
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
    stage, version, runner = (
        "simulate",
        1,
        "genvsdisc.papers.membership.simulations.lda:run_thresholds",
    )

    toy: LdaData
    example: LdaExample
    seed: int


class StatisticsSpec(Spec):
    stage, version, runner = (
        "aggregate",
        1,
        "genvsdisc.papers.membership.measurements.statistics:run",
    )


class DivergenceSpec(Spec):
    """Cell i has the upstream logits named str(i), here and in `TimingSpec`."""

    stage, version, runner = (
        "aggregate",
        2,
        "genvsdisc.papers.membership.measurements.divergence:run_divergence",
    )

    cells: tuple[Cell, ...]
    bins: int
    likelihood: Literal["mean", "sum"]


class TimingSpec(Spec):
    stage, version, runner = (
        "aggregate",
        1,
        "genvsdisc.papers.membership.measurements.timing:run_timing",
    )

    cells: tuple[Cell, ...]
