"""The learned attacks: a gradient-boosted model (GBM) that predicts membership from the
classifier's output vector and the one-hot true label."""

from functools import cache

import numpy as np
from scipy.special import logsumexp
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

from genvsdisc.attacks.crossfit import assign_folds, cross_fit
from genvsdisc.attacks.outputs import View
from genvsdisc.data.rows import Floats, Ints
from genvsdisc.metrics.transforms import log_odds

MANY_CLASSES = 10  # the paper's data sets have at most 6
LARGEST = 1e300  # the edge between two bins is a mean of two values, which must not overflow
LEAF_ROWS = 20  # the fewest in a leaf

_thread_pools = cache(ThreadpoolController)  # finding them takes longer than a small fit


def on_probs(view: View) -> Floats:
    return cross_fitted_gbm(_features(view.log_odds, view), view)


def on_logits(view: View) -> Floats:
    return cross_fitted_gbm(_features(view.logits, view), view)


def on_channels(view: View) -> Floats:
    """A generative model's logits are large and nearly equal, so trees on them miss the margin.
    The log-odds and the log-sum-exp hold the same information, with that margin set apart. An
    attacker also knows the text's length, so a sum over tokens hides nothing that a mean shows."""
    lengths = () if view.outputs.n_tokens is None else (view.outputs.n_tokens,)
    level = logsumexp(view.per_token, axis=1)
    return cross_fitted_gbm(_features(log_odds(view.per_token), view, level, *lengths), view)


def _features(values: Floats, view: View, *others: Floats | Ints) -> Floats:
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
    features = features.clip(-LARGEST, LARGEST)

    def fit_and_score(train: Ints, held_out: Ints) -> Floats:
        model = HistGradientBoostingClassifier(
            max_iter=settings.trees,
            max_depth=settings.depth,
            learning_rate=settings.learning_rate,
            min_samples_leaf=max(1, min(LEAF_ROWS, int(member[train].sum()) // 8)),
            early_stopping=False,
            random_state=0,
        )
        with _thread_pools().limit(limits=1, user_api="openmp"):  # the folds have a thread each
            model.fit(features[train], member[train])
            scores: Floats = model.decision_function(features[held_out])
        return scores

    folds = assign_folds(member, settings.folds, view.outputs.alike)
    return cross_fit(fit_and_score, member, folds, settings.max_rows)
