"""Attacks that allow for how hard a row is.

Any model is right, and sure, on an easy row. To be so on a hard one, it has probably seen it. How
hard a row is comes from models that never saw it: the reference models if there are any, and
otherwise a linear model on words.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from genvsdisc.attacks.blind import word_features
from genvsdisc.attacks.calibrated import rmia_conditional, signals_of
from genvsdisc.attacks.crossfit import assign_folds, cross_fit
from genvsdisc.attacks.gbm import MANY_CLASSES
from genvsdisc.attacks.outputs import View
from genvsdisc.attacks.thresholds import true_label
from genvsdisc.data.rows import Floats, Ints

FOLDS = 5
MOST_RATIO = 10  # of RMIA's, as a logarithm. A probability of 0 would swamp the other rows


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


def _normal_scores(values: Floats, label: Ints) -> Floats:
    """Ranks within each class, on the normal's scale. Unlike margins, they can be compared between
    models that are not equally sure of themselves."""
    by_class = pd.Series(values).groupby(label)
    return np.asarray(ndtri(by_class.rank() / (by_class.transform("size") + 1)))


def correct_if_hard(view: View) -> Floats:
    """The same, with the harder rows first among the right ones, and among the wrong ones."""
    ease = view.outputs.ease
    if view.references:
        _, margins, trained_on = signals_of(view, true_label)
        ease = margins.mean(0, where=~trained_on)
    assert ease is not None
    return np.asarray(correct(view) - rankdata(ease) / (len(ease) + 1))


def _features(view: View) -> Floats:
    label, ease, classes = view.outputs.label, view.outputs.ease, view.logits.shape[1]
    assert ease is not None
    columns = [_normal_scores(values, label) for values in (true_label(view), ease)]
    if view.references:
        margin, margins, trained_on = signals_of(view, true_label)
        ranks = np.stack([_normal_scores(own, label) for own in margins])
        for values in (ranks, expit(margins)):
            columns += [values.mean(0, where=side) for side in (trained_on, ~trained_on)]
        columns += [expit(margin), rmia_conditional(view).clip(-MOST_RATIO, MOST_RATIO)]
    if classes <= MANY_CLASSES:
        columns.append(np.eye(classes)[label])
    return np.column_stack(columns)


def sure_if_hard(view: View) -> Floats:
    """A logistic regression of the second degree, on how sure the model is of a row and how hard
    that is. It is smooth, so on a thousand rows it orders the surest members better than trees."""
    features, member = StandardScaler().fit_transform(_features(view)), view.outputs.member
    features = PolynomialFeatures(2, include_bias=False).fit_transform(features)

    def fit_and_score(train: Ints, held_out: Ints) -> Floats:
        model = LogisticRegression(C=0.1, max_iter=1000).fit(features[train], member[train])
        return np.asarray(model.decision_function(features[held_out]))

    folds = assign_folds(member, view.settings.folds, view.outputs.alike)
    return cross_fit(fit_and_score, member, folds, view.settings.max_rows)
