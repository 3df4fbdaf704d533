"""A classifier's utility: its accuracy and F1, and whether it has learned anything at all."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Z_ONE_SIDED_95, Z_ONE_SIDED_99 = 1.6448536269514722, 2.3263478740408408


@dataclass(frozen=True)
class Utility:
    accuracy: float
    f1: float  # weighted by class size, as in the papers
    macro_f1: float
    majority_accuracy: float  # the accuracy of always answering the commonest class
    beats_majority: bool  # by more than chance would, in a one-sided score test at 5%
    collapsed: bool  # one class is predicted for every row
    learned: bool  # it is right more often than guessing at its own rates, in a test at 1%


def _beats_guessing(true: NDArray[np.int64], predicted: NDArray[np.int64], hits: int) -> bool:
    """Compares the hits with their mean and variance when the predictions are shuffled among the
    rows. `true` and `predicted` count the rows of each class."""
    n = int(true.sum())
    p, q = true / n, predicted / n
    chance = float(p @ q)
    variance = n**2 / max(1, n - 1) * (chance + chance**2 - float((p * q) @ (p + q)))
    return hits - 0.5 > n * chance + Z_ONE_SIDED_99 * math.sqrt(max(0, variance))


def utility(labels: NDArray[np.int64], predictions: NDArray[np.int64]) -> Utility:
    # F1 is computed here because importing scikit-learn would add a second to each training job.
    classes = int(max(labels.max(), predictions.max())) + 1
    true = np.bincount(labels, minlength=classes)
    predicted = np.bincount(predictions, minlength=classes)
    hits = np.bincount(labels[labels == predictions], minlength=classes)
    seen = true + predicted > 0
    f1 = 2 * hits[seen] / (true + predicted)[seen]
    accuracy, majority = float(hits.sum() / len(labels)), float(true.max() / len(labels))
    margin = Z_ONE_SIDED_95 * math.sqrt(majority * (1 - majority) / len(labels))
    return Utility(
        accuracy=accuracy,
        f1=float(np.average(f1, weights=true[seen])),
        macro_f1=float(f1.mean()),
        majority_accuracy=majority,
        beats_majority=accuracy > majority + margin,
        collapsed=bool(np.count_nonzero(predicted) == 1),
        learned=_beats_guessing(true, predicted, int(hits.sum())),
    )
