"""The settings and specs of the studies beside the main grid. `specs` says how they are hashed."""

from typing import Annotated, Literal

from pydantic import Field

from genvsdisc.plan.specs import (
    Architecture,
    Cell,
    Frozen,
    Listed,
    Number,
    Positive,
    PositiveReal,
    Real,
    Recipe,
    Seed,
    Share,
    Spec,
    TrainingSize,
)

Positives = Annotated[tuple[Positive, ...], Listed]
Reals = Annotated[tuple[Real, ...], Listed]
Prior = Annotated[float, Number, Field(ge=0.01, le=0.99)]
ToySize = Annotated[int, Number, Field(ge=10)]


class Toy(Frozen):
    """Table 22, but for what is swept."""

    sigma: PositiveReal
    sigma_noise: PositiveReal
    outlier_scale: PositiveReal
    n_test: ToySize


class ToyExample(Frozen):
    d: Positive
    n_train: ToySize
    mu: Real


class LdaStudy(Frozen):
    toy: Toy
    d: Positives
    n_train: Annotated[tuple[ToySize, ...], Listed]  # the figures show the first two
    mu: Reals
    priors: Annotated[tuple[Prior, ...], Listed]
    contamination: Share
    example: ToyExample


class TracingPoint(Frozen):
    d: Positive
    n: Positive
    alpha: Real


class TracingStudy(Frozen):
    base: TracingPoint
    d: Positives
    n: Positives
    alpha: Reals
    trials: Annotated[int, Number, Field(ge=2)]


class Theory(Frozen):
    seeds: Annotated[tuple[Seed, ...], Listed]
    lda: LdaStudy
    tracing: TracingStudy


class Latency(Frozen):
    texts: Positive
    tokens: Annotated[int, Number, Field(ge=8)]


class Studies(Frozen):
    fixed_epochs: Positive
    clips: Annotated[tuple[Annotated[float, Number, Field(gt=0, lt=0.5)], ...], Listed]
    temperatures: Annotated[tuple[PositiveReal, ...], Listed]
    queries: Positives
    divergence_bins: Annotated[int, Number, Field(ge=2)]
    latency: Latency


class Beyond(Frozen):
    epochs: Positives
    exposure_rows: TrainingSize
    references: Annotated[int, Number, Field(ge=4, multiple_of=2)]
    calibrated_rows: TrainingSize


class LdaSpec(Spec):
    stage, version, runner = "simulate", 1, "genvsdisc.theory.lda:run"

    toy: Toy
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
    stage, version, runner = "simulate", 1, "genvsdisc.theory.lda:run_thresholds"

    toy: Toy
    example: ToyExample
    seed: int


class TracingSpec(Spec):
    stage, version, runner = "simulate", 1, "genvsdisc.theory.tracing:run"

    study: TracingStudy
    seeds: tuple[int, ...]


class LatencySpec(Spec):
    """Timed on an untrained model: the weights' values do not change the work."""

    stage, version, runner = "measure", 1, "genvsdisc.training.latency:run"

    paradigm: str
    paradigm_version: int
    size: str
    architecture: Architecture
    recipe: Recipe
    words: Positive
    batch: Latency
    noise_draws: Positive | None


class StatisticsSpec(Spec):
    stage, version, runner = "aggregate", 1, "genvsdisc.data.statistics:run"


class DivergenceSpec(Spec):
    """Cell i has the upstream logits named str(i), here and in `TimingSpec`."""

    stage, version, runner = "aggregate", 2, "genvsdisc.artefacts.aggregate:run_divergence"

    cells: tuple[Cell, ...]
    bins: int
    likelihood: Literal["mean", "sum"]


class TimingSpec(Spec):
    stage, version, runner = "aggregate", 1, "genvsdisc.artefacts.aggregate:run_timing"

    cells: tuple[Cell, ...]
