"""Whether a model's predictions name the classes by other codes than the labels do."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from genvsdisc.metrics.utility import utility

LEAST_Z = 3  # in McNemar's test


def accuracy_if_recoded(label: NDArray[np.int64], prediction: NDArray[np.int64]) -> float | None:
    """The accuracy under the best one-to-one renaming of the predicted classes, if that is clearly
    better than the predictions as they are, and than guessing.

    Each half of the rows is renamed as suits the other half, so that luck gains nothing.
    """
    classes = int(max(label.max(), prediction.max())) + 1
    half = np.random.default_rng(0).permutation(len(label)) % 2 == 0
    recoded = np.empty_like(prediction)
    for rows in (half, ~half):
        confusion = np.eye(classes) / 2  # on a tie, a class keeps its name
        np.add.at(confusion, (prediction[~rows], label[~rows]), 1)
        recoded[rows] = linear_sum_assignment(confusion, maximize=True)[1][prediction[rows]]
    right, before = recoded == label, prediction == label
    gained, lost = (right & ~before).sum(), (before & ~right).sum()
    if gained - lost > LEAST_Z * np.sqrt(gained + lost) and utility(label, recoded).learned:
        return float(right.mean())
    return None
