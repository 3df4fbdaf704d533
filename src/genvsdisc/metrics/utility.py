"""A classifier's utility: its accuracy and F1, and whether it has learned anything at all."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Z_ONE_SIDED_95 = 1.6448536269514722


@dataclass(frozen=True)
class Utility:
    accuracy: float
    f1: float  # weighted by class size, as in the papers
    macro_f1: float
    majority_accuracy: float  # the accuracy of always answering the commonest class
    beats_majority: bool  # by more than chance would, in a one-sided score test at 5%
    collapsed: bool  # one class is predicted for every row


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
    )
