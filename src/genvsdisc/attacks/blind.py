"""The blind control: an attack that sees the texts and never the model.

If words alone tell members from non-members, the two differ in distribution, and not all of an
attack's AUROC is leakage.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from genvsdisc.attacks.crossfit import assign_folds, cross_fit
from genvsdisc.data.rows import Bools, Floats, Ints

FOLDS = 5
MAX_ROWS = 20_000


def word_features(texts: Sequence[str]) -> csr_matrix:
    counts = HashingVectorizer(n_features=2**16, alternate_sign=False, norm=None).transform(texts)
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts)


def blind_scores(texts: Sequence[str], label: Ints, member: Bools) -> Floats:
    """Cross-fitted logistic regression on TF-IDF words and the label, which the GBM sees too."""
    features = hstack([word_features(texts), np.eye(label.max() + 1)[label]], format="csr")

    def fit_and_score(train: Ints, held_out: Ints) -> Floats:
        model = LogisticRegression(max_iter=1000).fit(features[train], member[train])
        scores: Floats = model.decision_function(features[held_out])
        return scores

    return cross_fit(fit_and_score, member, assign_folds(member, FOLDS), MAX_ROWS)
