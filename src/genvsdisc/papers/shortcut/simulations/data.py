"""Equations 4 and 5: x = (core, spurious, noise), and the best classifier of them."""

from dataclasses import dataclass

import numpy as np

from genvsdisc.config.shortcut import ToyData, ToyPoint
from genvsdisc.data.rows import Ints
from genvsdisc.metrics.roc import Floats

SPLITS = ("train", "validation", "test", "shifted")


@dataclass(frozen=True)
class Sample:
    x: Floats  # (N, 2 + noise)
    label: Ints  # 0 or 1, for the paper's -1 and +1
    attribute: Ints  # likewise


def core_sigma(data: ToyData, at: ToyPoint) -> float:
    return float(np.sqrt(at.ratio) * data.spurious_sigma)


def draw(data: ToyData, at: ToyPoint, split: str, seed: int) -> Sample:
    """The points of a sweep share their random numbers, so that they can be compared in pairs."""
    count = {"train": at.n_train, "validation": data.n_validation}.get(split, data.n_test)
    rng = np.random.default_rng([seed, SPLITS.index(split)])
    label = np.arange(count) % 2
    agrees = rng.random(count) < (0.5 if split == "shifted" else data.correlation)
    attribute = np.where(agrees, label, 1 - label)
    z = rng.standard_normal((2 + at.noise, count))
    core = (2 * label - 1) * at.core + core_sigma(data, at) * z[0]
    spurious = (2 * attribute - 1) * data.spurious_mean + data.spurious_sigma * z[1]
    return Sample(np.column_stack([core, spurious, data.noise_sigma * z[2:].T]), label, attribute)


def bayes_log_odds(data: ToyData, at: ToyPoint, x: Floats) -> Floats:
    """Under the training distribution, so it too leans on the spurious feature."""
    core = 2 * at.core * x[:, 0] / core_sigma(data, at) ** 2
    attribute = 2 * data.spurious_mean * x[:, 1] / data.spurious_sigma**2  # log-odds of a = +1
    trust = np.log(data.correlation / (1 - data.correlation))
    odds: Floats = core + np.logaddexp(attribute + trust, 0) - np.logaddexp(attribute, trust)
    return odds
