"""The learned attacks: a gradient-boosted model (GBM) that predicts membership from the
classifier's output vector and the one-hot true label."""

import numpy as np
from scipy.special import logsumexp
from sklearn.ensemble import GradientBoostingClassifier

from genvsdisc.attacks.crossfit import assign_folds, cross_fit
from genvsdisc.attacks.outputs import View
from genvsdisc.data.rows import Ints
from genvsdisc.metrics.roc import Floats

MANY_CLASSES = 10  # the paper's data sets have at most 6
FLOAT32_SAFE = 1e30  # scikit-learn's trees convert their input to float32


def on_probs(view: View) -> Floats:
    return cross_fitted_gbm(_features(view.log_odds, view), view)


def on_logits(view: View) -> Floats:
    return cross_fitted_gbm(_features(view.logits, view), view)


def on_channels(view: View) -> Floats:
    """A generative model's logits are large and nearly equal, so trees on them miss the margin.
    The log-odds and the log-sum-exp hold the same information, with that margin set apart."""
    return cross_fitted_gbm(_features(view.log_odds, view, logsumexp(view.logits, axis=1)), view)


def _features(values: Floats, view: View, *others: Floats) -> Floats:
    """The (N, K) `values`, any `others`, and the one-hot label.

    With many classes, trees on those are slow, and too shallow to look up the true class's value.
    So they are given that value, the two highest of the rest, the mean, and the label's code.
    """
    label, classes = view.outputs.label, values.shape[1]
    one_hot = np.eye(classes, dtype=bool)[label]
    if classes <= MANY_CLASSES:
        return np.column_stack([values, *others, one_hot])
    rivals = np.sort(np.where(one_hot, -np.inf, values), axis=1)[:, -2:]
    return np.column_stack([view.at_label(values), rivals, values.mean(1), *others, label])


def cross_fitted_gbm(features: Floats, view: View) -> Floats:
    """(N,) membership scores, from a GBM that sees the (N, F) `features`."""
    member, settings = view.outputs.member, view.settings
    features = features.clip(-FLOAT32_SAFE, FLOAT32_SAFE)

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

    folds = assign_folds(member, settings.folds, view.outputs.alike)
    return cross_fit(fit_and_score, member, folds, settings.max_rows)
