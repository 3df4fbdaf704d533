"""How a statistic depends on the rows that happened to be drawn, in a form that can be paired.

The rows of a data set are dealt into blocks by their ids. A statistic's deviations, one for each
block, are scaled so that their squares sum to its variance. They are linear: the deviations of a
difference of two statistics are the difference of theirs. So whatever two models or two attacks
share, by being scored on the same rows, cancels, and no row's score has to be kept.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from genvsdisc.data.rows import Ints

BLOCKS = 32
DEVIATIONS = "_deviations"  # ends the name of a column that holds them


def blocks_of(ids: Ints) -> Ints:
    """Random, since a file's order often follows its labels, and the same for every model."""
    blocks: Ints = np.random.default_rng(0).integers(BLOCKS, size=ids.max() + 1)[ids]
    return blocks


def from_influence(influence: NDArray[np.float64], blocks: Ints) -> list[float]:
    """From each row's contribution to the statistic's error. The contributions sum to 0."""
    sums = np.bincount(blocks, influence, minlength=BLOCKS)
    return list((sums * np.sqrt(BLOCKS / (BLOCKS - 1))).round(7))


def jackknife(statistic: Callable[[NDArray[np.bool_]], float], blocks: Ints) -> list[float]:
    """By leaving out one block at a time. `statistic` is given a mask of the rows that remain."""
    values = np.array([statistic(blocks != block) for block in range(BLOCKS)])
    return list(((values.mean() - values) * np.sqrt((BLOCKS - 1) / BLOCKS)).round(7))
