"""The learned attacks: a gradient-boosted model (GBM) that predicts membership from the
classifier's output vector and the one-hot true label."""

import numpy as np
from scipy.special import logsumexp
from sklearn.ensemble import GradientBoostingClassifier

from genvsdisc.attacks.crossfit import assign_folds, cross_fit
from genvsdisc.attacks.outputs import View
from genvsdisc.data.rows import Ints
from genvsdisc.metrics.roc import Floats

FLOAT32_SAFE = 1e30  # scikit-learn's trees convert their input to float32


def on_probs(view: View) -> Floats:
    return cross_fitted_gbm(view.log_odds, view)


def on_logits(view: View) -> Floats:
    return cross_fitted_gbm(view.logits, view)


def on_channels(view: View) -> Floats:
    """A generative model's logits are large and nearly equal, so trees on them miss the margin.
    The log-odds and the log-sum-exp hold the same information, with that margin set apart."""
    return cross_fitted_gbm(np.column_stack([view.log_odds, logsumexp(view.logits, axis=1)]), view)


def cross_fitted_gbm(values: Floats, view: View) -> Floats:
    """(N,) membership scores, from a GBM that sees the (N, F) `values` and the true label."""
    member, settings = view.outputs.member, view.settings
    one_hot = np.eye(view.logits.shape[1])[view.outputs.label]
    features = np.hstack([values, one_hot]).clip(-FLOAT32_SAFE, FLOAT32_SAFE)

    def fit_and_score(train: Ints, held_out: Ints) -> Floats:
        model = GradientBoostingClassifier(
            n_estimators=settings.trees,
            max_depth=settings.depth,
            learning_rate=settings.learning_rate,
            random_state=0,
        )
        model.fit(features[train], member[train])
        scores: Floats = model.decision_function(features[held_out])
        return scores

    return cross_fit(fit_and_score, member, assign_folds(member, settings.folds), settings.max_rows)
