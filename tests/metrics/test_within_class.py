from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import mannwhitneyu
from sklearn.metrics import roc_auc_score

from genvsdisc.metrics import roc, within_class


def sample(seed, rows=300, classes=3):
    rng = np.random.default_rng(seed)
    member, label = rng.random(rows) < 0.6, rng.integers(classes, size=rows)
    return rng.normal(label + 0.3 * member).round(1), member, label


@pytest.mark.parametrize("seed", range(3))
def test_the_auroc_is_a_weighted_mean_of_each_classs_and_its_test_is_scipys(seed):
    scores, member, label = sample(seed)
    each, weights, peers = [], [], []
    for own in (label == k for k in range(3)):
        each.append(roc_auc_score(member[own], scores[own]))
        weights.append(member[own].sum() * (~member[own]).sum() / (own.sum() + 1))
        sides = scores[own & member], scores[own & ~member]
        peers.append(mannwhitneyu(*sides, alternative="greater", use_continuity=False).pvalue)
    assert within_class.auroc(scores, member, label)[0] == pytest.approx(
        np.average(each, weights=weights)
    )
    np.testing.assert_allclose(within_class.auroc_test(scores, member, label)[1], peers, rtol=0.15)


def test_with_one_class_the_rates_and_the_interval_are_the_usual_ones():
    scores, member, label = sample(0, 2000, 1)
    found = (within_class.false_positive_rates(scores, member, label)[member] <= 0.01).mean()
    assert found == roc.tpr_at_fpr(scores, member, 0.01)
    usual = roc.auroc_interval(scores, member)
    assert within_class.auroc(scores, member, label)[1] == pytest.approx(usual, abs=1e-3)


@pytest.mark.slow
def test_the_tpr_test_is_valid_over_every_assignment_of_membership():
    label, scores, p = np.repeat([0, 1], [9, 6]), np.arange(15.0) % 9, []
    for first, second in product(combinations(range(9), 4), combinations(range(9, 15), 2)):
        member = np.isin(np.arange(15), [*first, *second])
        p.append(within_class.tpr_test(scores, member, label)[0])
    assert min(p) < 0.01
    assert all(np.mean(np.array(p) <= level) <= level for level in set(p))


def test_one_odd_row_among_ties_is_no_more_surprising_than_it_is():
    scores, label = np.r_[-1, 1, np.zeros(998)], np.zeros(1000, int)
    assert within_class.auroc_test(scores, scores >= 0, label)[0] == pytest.approx(1 / 1000)


def test_chance_is_the_closed_form_for_one_class():
    scores, member, label = np.arange(1500.0), np.arange(1500) % 3 > 0, np.zeros(1500, int)
    found = within_class.found_by_chance(scores, member, label, 0.01 + 1e-9)
    assert found == pytest.approx(1000 * 6 / 501, rel=0.1)  # above the sixth of 500 non-members
