"""Attacks that allow for how hard a row is.

Any model is right, and sure, on an easy row. To be so on a hard one, it has probably seen it. How
hard a row is comes from models that never saw it: the reference models if there are any, and
otherwise a linear model on words.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

from genvsdisc.attacks.blind import word_features
from genvsdisc.attacks.calibrated import unseen_log_odds
from genvsdisc.attacks.gbm import cross_fitted_gbm
from genvsdisc.attacks.outputs import View
from genvsdisc.data.rows import Floats, Ints

FOLDS = 5


def ease_of(texts: Sequence[str], label: Ints, classes: int) -> Floats:
    """(N,): each row's own class's score less the best other's, under a ridge regression on the
    other folds. It is not told who is a member."""
    own = np.eye(classes, dtype=bool)[label]
    folds = KFold(min(FOLDS, len(label)), shuffle=True, random_state=0)
    scores = cross_val_predict(Ridge(), word_features(texts), own.astype(float), cv=folds)
    margins: Floats = scores[own] - np.where(own, -np.inf, scores).max(1)
    return margins


def correct(view: View) -> Floats:
    """Yeom et al. (2018): a member is a row that the model gets right."""
    return np.asarray(view.outputs.prediction == view.outputs.label, dtype=float)


def correct_if_hard(view: View) -> Floats:
    """The same, with the harder rows first among the right ones, and among the wrong ones."""
    ease = unseen_log_odds(view) if view.references else view.outputs.ease
    assert ease is not None
    return np.asarray(correct(view) - rankdata(ease) / (len(ease) + 1))


def with_gbm(view: View) -> Floats:
    assert view.outputs.ease is not None
    columns = (view.at_label(view.log_odds), view.outputs.ease, view.outputs.label)
    return cross_fitted_gbm(np.column_stack(columns), view)
