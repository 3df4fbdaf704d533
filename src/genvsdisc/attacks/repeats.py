"""Finds the rows of a user's file that are one example, given more than once.

A learned attack would meet one copy in training and recognise the others, which makes noise look
like leakage. So copies share a fold, and count once in an interval. No row is dropped: taking a
tie for a copy can then widen an interval, but cannot hide what a threshold finds.
"""

import numpy as np
import pandas as pd

from genvsdisc.attacks.files import LOG_OF_ZERO
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.rows import Ints
from genvsdisc.metrics.roc import Floats

TOLERANCE = 1e-4  # of the logits' spread: a text scores a little differently in another batch
LEAST_TIED, LEAST_TIED_SHARE = 10, 0.01
LEAST_EXAMPLES = 5  # on each side, one for each fold


def _numbered(*columns: Floats | Ints) -> Ints:
    """Equal rows get equal numbers, from 0."""
    rows = pd.DataFrame(np.column_stack(columns) + 0.0)  # -0.0 is 0.0
    numbers: Ints = pd.factorize(pd.util.hash_pandas_object(rows, index=False))[0]
    return numbers


def _pairs(numbers: Ints) -> int:
    counts = np.bincount(numbers)
    return int(counts @ (counts - 1))


def examples_of(outputs: Outputs) -> Ints | None:
    """Each row's example, numbered from 0. None if every row is an example of its own."""
    member, label, rows = outputs.member, outputs.label, len(outputs.label)
    low, high = np.quantile(np.unique(outputs.logits[:: 1 + rows // 10_000]), [0.25, 0.75])
    steps = outputs.logits / (TOLERANCE * (high - low or 1))
    # An answer that is common on both sides, such as a hard label, is a tie between examples.
    answer = _numbered(np.sort(steps.round(), axis=1))
    size, members = np.bincount(answer)[answer], np.bincount(answer, member)[answer]
    tied = (size >= max(LEAST_TIED, LEAST_TIED_SHARE * rows)) & (members > 0) & (members < size)
    tied |= (outputs.logits > LOG_OF_ZERO).sum(1) == 1  # so is certainty
    own = np.where(tied, np.arange(rows), -1)
    examples = _numbered(label, own, steps.round())
    # Rows that meet by chance do so ten times as often, or more, under a tenfold tolerance.
    by_chance = _pairs(_numbered(label, own, (steps / 10).round())) > 3 * _pairs(examples)
    few = min(len(np.unique(examples[side])) for side in (member, ~member)) < LEAST_EXAMPLES
    if tied.mean() > 0.5 or by_chance or few or examples.max() + 1 == rows:
        return None
    return examples
