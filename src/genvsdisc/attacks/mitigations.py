"""What an API could do to its logits, or to an attacker's budget. None needs the model."""

import numpy as np

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.transforms import exposed


def clipped(outputs: Outputs, share: float, likelihood: str) -> Outputs:
    """At the `share` and 1 - `share` quantiles of all exposed logits, pooled. The prediction is
    the first largest of the clipped vector, unless the model predicts otherwise, as `diff` does."""
    logits = exposed(outputs.logits, outputs.n_tokens, likelihood)
    by_logits = np.array_equal(outputs.prediction, logits.argmax(1))
    logits = logits.clip(*np.quantile(logits, [share, 1 - share]))
    prediction = logits.argmax(1) if by_logits else outputs.prediction
    return Outputs(outputs.member, outputs.label, logits, prediction)


def tempered(outputs: Outputs, temperature: float, likelihood: str) -> Outputs:
    logits = exposed(outputs.logits, outputs.n_tokens, likelihood) / temperature
    return Outputs(outputs.member, outputs.label, logits, outputs.prediction)


def within_budget(outputs: Outputs, passes: int, passes_per_row: int) -> Outputs | None:
    """The rows that `passes` forward passes buy, half of them members where there are enough.
    A larger budget buys the same rows and more. None if it buys too few to attack."""
    each, rng = passes // passes_per_row // 2, np.random.default_rng(0)
    if each < 2:
        return None
    sides = (np.flatnonzero(side) for side in (outputs.member, ~outputs.member))
    return outputs.take(np.sort(np.concatenate([rng.permutation(side)[:each] for side in sides])))
