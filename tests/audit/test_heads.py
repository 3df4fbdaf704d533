"""The linear heads, against scikit-learn and against data whose groups mislead."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import compute_sample_weight

from genvsdisc.audit import fitting
from genvsdisc.classifiers import heads
from genvsdisc.classifiers.heads import LDA, NAIVE_BAYES, REGRESSION, Labels
from genvsdisc.classifiers.linear import Model as Linear
from genvsdisc.data.generated import generate
from genvsdisc.metrics.calibration import calibration_error
from genvsdisc.metrics.groups import smoothed_worst


@pytest.mark.parametrize("classes", [2, 3])
def test_the_heads_on_words_are_scikit_learns(classes):
    train, test = generate("a", classes, 120), generate("b", classes, 30)
    texts, labels = list(train["text"]), Labels(train["label"].to_numpy(), classes)
    words = {"min_df": 5, "ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"}
    for head, setting, *steps in (
        (REGRESSION, 10, TfidfVectorizer(sublinear_tf=True, **words), LogisticRegression(C=10)),
        (NAIVE_BAYES, 0.2, CountVectorizer(**words), MultinomialNB(alpha=0.2)),
    ):
        expected = make_pipeline(*steps).fit(texts, labels.label).predict_proba(test["text"])
        ours = Linear.for_texts(texts, list("abc")[:classes], counts=head.takes_counts)
        ours.weights |= head.fit(ours.features(texts), labels, setting)
        np.testing.assert_allclose(ours.predict_proba(test["text"]), expected, atol=1e-6)


def shortcut(rows, agreement, seed=0):
    """Counts. Two columns tell the class weakly, and two the group, which mostly agrees with it."""
    rng = np.random.default_rng(seed)
    label = rng.integers(2, size=rows)
    group = np.where(rng.random(rows) < agreement, label, 1 - label)
    rates = np.column_stack([2 + 2 * label, 4 - 2 * label, 1 + 5 * group, 6 - 5 * group])
    return rng.poisson(rates).astype(float), label, group


def shares(weights, features):
    return softmax(heads.logits(weights, features), axis=1)


def test_lda_and_weighted_regression_are_scikit_learns():
    x, y, group = shortcut(400, 0.8)
    peer = LinearDiscriminantAnalysis("lsqr", 0.3).fit(x, y)
    np.testing.assert_allclose(shares(heads.lda(x, Labels(y, 2), 0.3), x), peer.predict_proba(x))
    weights = compute_sample_weight("balanced", 2 * group + y)
    peer = LogisticRegression().fit(x, y, sample_weight=weights)
    ours = heads.regression(x, Labels(y, 2, csr_array(np.eye(2)[group])), 1)
    np.testing.assert_allclose(shares(ours, x), peer.predict_proba(x), atol=1e-6)


@pytest.mark.parametrize(
    ("head", "peer"),
    [(LDA, LinearDiscriminantAnalysis("lsqr", 0.3)), (NAIVE_BAYES, MultinomialNB(alpha=1e-9))],
)
def test_a_generative_head_for_groups_sums_a_model_of_the_cells(head, peer, monkeypatch):
    monkeypatch.setattr(heads, "PULL", 0)
    x, y, group = shortcut(400, 0.8)
    cells = peer.fit(x, 2 * group + y).predict_proba(x) / np.bincount(2 * group + y)
    expected = cells.reshape(-1, 2, 2).sum(1) / cells.sum(1, keepdims=True)
    ours = head.fit(x, Labels(y, 2, csr_array(np.eye(2)[group])), 0.3 if head is LDA else 1e-9)
    np.testing.assert_allclose(shares(ours, x), expected, atol=1e-6)


@pytest.mark.parametrize("head", [REGRESSION, NAIVE_BAYES, LDA])
@pytest.mark.parametrize("irrelevant", [0, 2])
def test_fitting_for_groups_mends_the_worst_one(head, irrelevant):
    (x, y, group), (new, label, new_group) = shortcut(2000, 0.95), shortcut(4000, 0.5, seed=1)
    others = np.random.default_rng(0).integers(3, size=(irrelevant, len(y)))
    worst, every = [], np.hstack([np.eye(2)[group], *np.eye(3)[others]])
    for groups in (None, csr_array(every)):
        labels = Labels(y, 2, groups)
        fitted = head.fit(x, labels, fitting.cross_validated(head, x, labels).setting)
        right = heads.logits(fitted, new).argmax(1) == label
        worst.append(min(right[2 * new_group + label == cell].mean() for cell in range(4)))
    assert worst[0] < 0.4 < 0.68 < worst[1]  # without the shortcut, the best is about 0.8


@pytest.mark.parametrize("head", [REGRESSION, NAIVE_BAYES, LDA])
def test_a_class_or_a_group_with_no_row_is_never_predicted_and_breaks_nothing(head):
    x, y, group = shortcut(60, 1.0)
    for groups in (None, csr_array(np.eye(3)[group])):
        logits = heads.logits(head.fit(x, Labels(2 * y, 3, groups), head.values[0]), x)
        assert np.isfinite(logits).all()
        assert set(logits.argmax(1)) == {0, 2}


def test_cross_validation_is_scikit_learns_and_stops_at_enough_rows(monkeypatch):
    x, y, _ = shortcut(300, 0.6)
    folds = PredefinedSplit(np.arange(300) % 5)
    peers = {
        s: cross_val_predict(LinearDiscriminantAnalysis("lsqr", s), x, y, cv=folds)
        for s in LDA.values
    }
    best = fitting.cross_validated(LDA, x, Labels(y, 2))
    assert best.setting == max(peers, key=lambda s: f1_score(y, peers[s], average="weighted"))
    assert (best.logits.argmax(1) == peers[best.setting][best.rows]).all()
    monkeypatch.setattr(fitting, "ENOUGH_ROWS", 100)
    assert len(fitting.cross_validated(LDA, x, Labels(y, 2)).rows) == 120


def test_the_calibration_error_is_the_mean_gap_in_each_bin():
    confidence = np.repeat([0.55, 0.95, 1.0], [10, 5, 5])
    right = np.array([True] * 8 + [False] * 2 + [True] * 7 + [False] * 3)
    assert calibration_error(confidence, right) == pytest.approx((0.25 + 0.275) / 2)


def test_the_smoothed_worst_group_is_hardly_moved_by_a_tiny_one_and_nears_the_plain_one():
    label, every = np.array([0, 0, 1]), np.ones(3, dtype=bool)
    assert smoothed_worst(np.array([800, 0, 900]), np.array([1000, 1, 1000]), label, every) > 0.55
    correct, count = np.array([8, 3, 9]), np.array([10, 10, 10])
    assert smoothed_worst(correct * 10**6, count * 10**6, label, every) == pytest.approx(
        0.3, abs=1e-3
    )
