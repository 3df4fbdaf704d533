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
