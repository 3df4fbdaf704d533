import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from genvsdisc.attacks.crossfit import assign_folds
from genvsdisc.metrics import roc


@st.composite
def tied_scores(draw):
    inside, outside = (draw(st.lists(st.integers(0, 9), min_size=2, max_size=40)) for _ in "ab")
    return np.array(inside + outside, float), np.arange(len(inside + outside)) < len(inside)


@given(tied_scores())
def test_auroc_is_scikit_learns(case):
    scores, member = case
    assert roc.auroc(scores, member) == pytest.approx(roc_auc_score(member, scores))
    low, high = roc.auroc_interval(scores, member)
    assert 0 <= low <= roc.auroc(scores, member) + 1e-12 <= high + 2e-12 <= 1 + 2e-12


@given(tied_scores(), st.sampled_from([0.05, 0.1, 0.3]))
def test_tpr_is_the_best_of_all_thresholds(case, fpr):
    scores, member = case
    points = [((scores[~member] >= t).mean(), (scores[member] >= t).mean()) for t in range(11)]
    best = max(tpr for rate, tpr in points if rate <= fpr)
    assert roc.tpr_at_fpr(scores, member, fpr) == (best if 1 / (~member).sum() <= fpr else None)


def test_the_interval_is_delongs_from_all_pairs():
    scores, member = np.random.default_rng(0).integers(8, size=50) / 1, np.arange(50) < 20
    pairs = (np.sign(scores[member, None] - scores[~member]) + 1) / 2
    area = pairs.mean()
    error = np.sqrt(pairs.mean(1).var(ddof=1) / 20 + pairs.mean(0).var(ddof=1) / 30)
    expected = expit(logit(area) + np.array([-1, 1]) * 1.959964 * error / area / (1 - area))
    assert roc.auroc_interval(scores, member) == pytest.approx(expected)


@pytest.mark.parametrize("shift", [0, 1, 3])
def test_the_interval_covers_the_true_auroc(shift):
    rng, member = np.random.default_rng(0), np.arange(400) < 128
    intervals = [roc.auroc_interval(rng.normal(shift * member), member) for _ in range(400)]
    true = norm.cdf(shift / np.sqrt(2))
    assert 0.92 <= np.mean([low <= true <= high for low, high in intervals]) <= 0.98


@pytest.mark.parametrize("true", [0.99, 0.997, 0.9995])
def test_the_interval_covers_an_auroc_near_1(true):
    rng, member = np.random.default_rng(0), np.arange(1128) < 128
    shift = norm.ppf(true) * np.sqrt(2)
    intervals = [roc.auroc_interval(rng.normal(shift * member), member) for _ in range(400)]
    assert np.mean([low <= true <= high <= 1 for low, high in intervals]) >= 0.93


def test_a_perfect_score_on_few_rows_is_not_certain_and_a_reversed_one_is_not_flipped():
    scores, member = np.arange(8.0), np.arange(8) >= 4
    assert roc.auroc_interval(scores, member) == (pytest.approx(0.025**0.25), 1)
    assert roc.auroc(-scores, member) == 0


@pytest.mark.parametrize(("shift", "rows"), [(0, 100), (2, 2000)])
def test_attack_accuracy_is_not_flattered_by_its_threshold(shift, rows):
    rng, member = np.random.default_rng(0), np.arange(rows) % 4 == 0
    folds = assign_folds(member, 5)
    found = [roc.held_out_accuracy(rng.normal(shift * member), member, folds) for _ in range(60)]
    assert np.mean(found) == pytest.approx(norm.cdf(shift / 2), abs=0.02)


@pytest.mark.parametrize(("members", "others", "shift"), [(64, 400, 2), (4096, 1000, 0.5)])
def test_the_interval_of_a_true_positive_rate_covers_the_true_one(members, others, shift):
    rng, member = np.random.default_rng(0), np.arange(members + others) < members
    true = norm.sf(norm.isf(0.01) - shift)
    found = [roc.tpr_interval(rng.normal(shift * member), member, 0.01) for _ in range(300)]
    low, high = np.transpose(found)
    assert ((low <= true) & (true <= high)).mean() >= 0.95
    assert np.median(low) > true / 5
