import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from genvsdisc.metrics.utility import utility


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=40))
def test_metrics_are_scikit_learns(pairs):
    labels, predictions = np.array(pairs).T
    found = utility(labels, predictions)
    assert found.accuracy == pytest.approx(accuracy_score(labels, predictions))
    for value, average in ((found.f1, "weighted"), (found.macro_f1, "macro")):
        assert value == pytest.approx(f1_score(labels, predictions, average=average))


def test_a_constant_or_lucky_model_is_flagged():
    labels = np.arange(1000) % 2
    constant = utility(labels, 0 * labels)
    assert constant.collapsed
    assert not constant.beats_majority
    for right, beats in ((520, False), (530, True)):
        found = utility(labels, np.where(np.arange(1000) < right, labels, 1 - labels))
        assert (found.beats_majority, found.collapsed) == (beats, False)


def test_a_model_can_learn_and_not_beat_the_majority_class():
    labels = np.repeat([0, 1], [900, 100])
    predictions = np.concatenate([np.arange(900) % 5 == 0, np.arange(100) % 5 > 0]).astype(int)
    found = utility(labels, predictions)
    assert (found.accuracy, found.learned, found.beats_majority) == (0.8, True, False)
    assert not utility(labels, np.zeros(1000, int)).learned


@pytest.mark.parametrize("rates", [(0.5, 0.3, 0.2), (0.02, 0.08, 0.9)])
def test_guessing_passes_for_learning_about_once_in_100(rates):
    rng = np.random.default_rng(0)
    labels, guesses = rng.choice(3, 500, p=(0.7, 0.2, 0.1)), rng.choice(3, 500, p=rates)
    share = np.mean([utility(labels, rng.permutation(guesses)).learned for _ in range(3000)])
    assert 0.002 < share < 0.016
