"""The toy data of equations 4 and 5, x = (core, spurious, noise), and its Bayes classifier.

The core feature depends on the label. The spurious feature depends on an attribute, which agrees
with the label in most rows, but in only half of those of the `shifted` split.
"""

from dataclasses import dataclass

import numpy as np

from genvsdisc.config.shortcut import ToyData, ToyPoint
from genvsdisc.data.rows import Floats, Ints

SPLITS = ("train", "validation", "test", "shifted")


@dataclass(frozen=True)
class Sample:
    x: Floats  # (N, 2 + noise)
    label: Ints  # 0 or 1, for the paper's -1 and +1
    attribute: Ints  # also 0 or 1


def core_sigma(data: ToyData, point: ToyPoint) -> float:
    return float(np.sqrt(point.ratio) * data.spurious_sigma)


def draw(data: ToyData, point: ToyPoint, split: str, seed: int) -> Sample:
    """Draws one split. The points of a sweep share random numbers, to be compared in pairs."""
    count = {"train": point.n_train, "validation": data.n_validation}.get(split, data.n_test)
    rng = np.random.default_rng([seed, SPLITS.index(split)])
    label = np.arange(count) % 2
    agrees = rng.random(count) < (0.5 if split == "shifted" else data.correlation)
    attribute = np.where(agrees, label, 1 - label)
    z = rng.standard_normal((2 + point.noise, count))
    core = (2 * label - 1) * point.core + core_sigma(data, point) * z[0]
    spurious = (2 * attribute - 1) * data.spurious_mean + data.spurious_sigma * z[1]
    return Sample(np.column_stack([core, spurious, data.noise_sigma * z[2:].T]), label, attribute)


def core_log_odds(data: ToyData, point: ToyPoint, x: Floats) -> Floats:
    """The log-odds of y = +1 for the best classifier that ignores the shortcut."""
    return 2 * point.core * x[:, 0] / core_sigma(data, point) ** 2


def bayes_log_odds(data: ToyData, point: ToyPoint, x: Floats) -> Floats:
    """The log-odds of y = +1 under the training distribution. The spurious feature is informative
    there, so even this classifier relies on it."""
    core = core_log_odds(data, point, x)
    attribute = 2 * data.spurious_mean * x[:, 1] / data.spurious_sigma**2  # log-odds of a = +1
    agree = np.log(data.correlation / (1 - data.correlation))  # log-odds of a = y
    odds: Floats = core + np.logaddexp(attribute + agree, 0) - np.logaddexp(attribute, agree)
    return odds
