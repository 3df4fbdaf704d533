import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from genvsdisc.papers.membership.simulations.lemmas import (
    least_overlap,
    lemma_3_1,
    lemma_3_2,
    lemma_3_3,
)

SEEDS = st.integers(0, 10_000)


def distribution(rng, shape, zeros=0.0):
    weights = rng.gamma(0.5, size=shape) * (rng.random(shape) >= zeros)
    weights.flat[0] += 1e-3
    return weights / weights.sum()


def best_event(p, q):
    """The advantage of the best of all deterministic attacks."""
    return max(np.dot(event, p - q) for event in itertools.product([0, 1], repeat=len(p)))


@given(SEEDS, st.integers(1, 3), st.integers(2, 3), st.sampled_from([0, 0.5]))
def test_lemma_3_1_brackets_the_best_attack(seed, inputs, labels, zeros):
    rng = np.random.default_rng(seed)
    p, q = (distribution(rng, (inputs, labels), zeros) for _ in "pq")
    found = lemma_3_1(p, q)
    assert found.advantage == pytest.approx(best_event(p.ravel(), q.ravel()))
    assert found.lower <= found.advantage + 1e-12 <= found.upper + 2e-12 <= found.pinsker + 1e-8


@given(SEEDS)
def test_lemma_3_1_is_tight_when_only_the_marginal_differs(seed):
    rng = np.random.default_rng(seed)
    conditional = rng.dirichlet([1, 1, 1], size=4)
    found = lemma_3_1(*(distribution(rng, (4, 1)) * conditional for _ in "pq"))
    assert [found.lower, found.upper] == pytest.approx([found.advantage] * 2)


@given(SEEDS)
def test_lemma_3_2_softmax_never_adds_and_loses_only_the_normaliser(seed):
    rng = np.random.default_rng(seed)
    p, q = (distribution(rng, 8) for _ in "pq")
    conditional = log_softmax(rng.integers(2, size=(8, 2)), axis=1)  # few values, so inputs tie
    joint, softmax = lemma_3_2(p, q, conditional + rng.normal(size=(8, 1)))
    assert joint == pytest.approx(best_event(p, q))
    assert softmax <= joint + 1e-12
    assert lemma_3_2(p, q, conditional - 3) == pytest.approx((softmax, softmax))


def test_lemma_3_2_can_lose_everything():
    assert lemma_3_2(np.eye(2)[0], np.eye(2)[1], np.array([[-1.0, -2], [-5, -6]])) == (1, 0)


@given(SEEDS, st.integers(0, 4))
def test_lemma_3_3_holds_at_every_threshold_and_cutoff(seed, shift):
    rng = np.random.default_rng(seed)
    (a_in, b_in), (a_out, b_out) = rng.integers(-6, 1, size=(2, 2, 25)).astype(float)
    a_in += shift
    thresholds, totals = np.arange(-14, 6, 0.5), []
    for c in np.arange(-7, 6, 0.5):
        below, above = (a_in < c).mean(), (a_out > c).mean()
        gaps = lemma_3_3(a_in, b_in, c, thresholds)
        assert gaps == pytest.approx(
            [(a_in + b_in >= t + c).mean() - (b_in >= t).mean() for t in thresholds]
        )
        assert gaps.min() >= -below - 1e-12
        assert lemma_3_3(a_out, b_out, c, thresholds).max() <= above + 1e-12
        totals.append(below + above)
    assert least_overlap(a_in, a_out).total == pytest.approx(min(totals))
