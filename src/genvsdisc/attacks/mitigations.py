"""Mitigations: an API may clip its logits, divide them by a temperature, or limit the queries.

Each is applied to stored outputs, so none needs the model.
"""

from dataclasses import replace

import numpy as np

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.rows import Floats
from genvsdisc.metrics.transforms import exposed


def _exposing(outputs: Outputs, logits: Floats, likelihood: str) -> Outputs:
    """The outputs whose exposed logits these are. The attacker still knows each text's length."""
    if outputs.n_tokens is not None and likelihood == "mean":
        logits = logits * outputs.n_tokens[:, None]
    return replace(outputs, logits=logits)


def clipped(outputs: Outputs, share: float, likelihood: str) -> Outputs:
    """Clips the logits at the `share` and 1 - `share` quantiles of all exposed logits, pooled.

    The prediction becomes the class with the largest clipped logit, or the first such in a tie.
    A model that does not predict from its logits, such as `diff`, keeps its prediction.
    """
    logits = exposed(outputs.logits, outputs.n_tokens, likelihood)
    predicts_from_logits = np.array_equal(outputs.prediction, logits.argmax(1))
    logits = logits.clip(*np.quantile(logits, [share, 1 - share]))
    prediction = logits.argmax(1) if predicts_from_logits else outputs.prediction
    return replace(_exposing(outputs, logits, likelihood), prediction=prediction)


def tempered(outputs: Outputs, temperature: float) -> Outputs:
    return replace(outputs, logits=outputs.logits / temperature)


def within_budget(outputs: Outputs, passes: int, passes_per_row: int) -> Outputs | None:
    """The rows that an attacker can score with `passes` forward passes, or None if too few.

    Half of them are members, where there are enough. A larger budget gives the same rows and more.
    """
    per_side = passes // passes_per_row // 2
    if per_side < 2:
        return None
    rng = np.random.default_rng(0)
    members = rng.permutation(np.flatnonzero(outputs.member))[:per_side]
    nonmembers = rng.permutation(np.flatnonzero(~outputs.member))[:per_side]
    return outputs.take(np.sort(np.concatenate([members, nonmembers])))
