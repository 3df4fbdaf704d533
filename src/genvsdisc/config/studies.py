"""The settings of the studies beside the main grid. scales/paper.yaml names their tables."""

from typing import Annotated

from pydantic import Field

from genvsdisc.store.specs.base import (
    Frozen,
    Listed,
    Number,
    Positive,
    PositiveReal,
    Real,
    Seed,
    Share,
    TrainingSize,
)
from genvsdisc.store.specs.training import Latency

Positives = Annotated[tuple[Positive, ...], Listed]
Reals = Annotated[tuple[Real, ...], Listed]
Prior = Annotated[float, Number, Field(ge=0.01, le=0.99)]
ToySize = Annotated[int, Number, Field(ge=10)]


class LdaData(Frozen):
    """The data of the study of linear discriminant analysis (LDA): Table 22's fixed values."""

    sigma: PositiveReal
    sigma_noise: PositiveReal
    outlier_scale: PositiveReal
    n_test: ToySize


class LdaExample(Frozen):
    d: Positive
    n_train: ToySize
    mu: Real


class LdaStudy(Frozen):
    toy: LdaData
    d: Positives
    n_train: Annotated[tuple[ToySize, ...], Listed]  # the figures show the first two
    mu: Reals
    priors: Annotated[tuple[Prior, ...], Listed]
    contamination: Share
    example: LdaExample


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
