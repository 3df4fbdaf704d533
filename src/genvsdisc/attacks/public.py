"""Attacks by someone who has the public model that was fine-tuned.

Some texts are likely under any model, and that hides which ones were trained on. Subtracting the
public model's score removes it. The score is log p(x, y) where the logits are likelihoods, and the
log-odds of the true label elsewhere. For a discriminative model, the public score is that of a
linear head on the frozen encoder.
"""

import numpy as np

from genvsdisc.attacks.gbm import cross_fitted_gbm
from genvsdisc.attacks.outputs import View
from genvsdisc.data.rows import Floats


def gain(view: View) -> Floats:
    """For a likelihood, the gain per token."""
    outputs = view.outputs
    assert outputs.public is not None
    if outputs.n_tokens is None:
        return view.at_label(view.log_odds) - outputs.public
    return (view.at_label(outputs.logits) - outputs.public) / outputs.n_tokens


def residual(view: View) -> Floats:
    """Fine-tuning adds much the same to every text, as by learning where texts end. Per token that
    is a term in 1 / length, which says nothing of membership, so its fit is taken away."""
    assert view.outputs.n_tokens is not None
    gains, inverse = gain(view), 1 / view.outputs.n_tokens
    design = np.column_stack([np.ones_like(inverse), inverse])
    left: Floats = gains - design @ np.linalg.lstsq(design, gains)[0]
    return left


def with_gbm(view: View) -> Floats:
    outputs = view.outputs
    columns = (
        gain(view),
        outputs.public,
        view.at_label(view.log_odds),
        outputs.label,
        outputs.n_tokens,
    )
    return cross_fitted_gbm(np.column_stack([x for x in columns if x is not None]), view)
