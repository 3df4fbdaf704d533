import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from genvsdisc.papers.tracing import simulation

D, N, ALPHA, TRIALS = 100, 8, 0.5, 6000


def whole_samples(mechanism):
    """Every one of the n points is drawn, where `simulate` draws their sum."""
    rng = np.random.default_rng(1)
    mu = rng.normal(size=(TRIALS, D))
    x = rng.normal(mu, size=(N + 1, TRIALS, D))
    released = simulation.release(x[:N].mean(0), mechanism, ALPHA, rng)
    return [((released - mu) * (y - mu)).sum(1) for y in (x[0], x[N])]


@pytest.mark.parametrize("mechanism", simulation.MECHANISMS)
def test_simulations_have_the_closed_forms(mechanism):
    exact = simulation.closed_form(mechanism, D, N, ALPHA)
    for inside, outside in (
        whole_samples(mechanism),
        simulation.simulate(D, N, ALPHA, TRIALS, 0)[mechanism],
    ):
        assert (inside.mean(), outside.mean()) == pytest.approx((exact.mean_in, 0), abs=0.3)
        assert (inside.var(), outside.var()) == pytest.approx(
            (exact.variance_in, exact.variance_out), rel=0.06
        )
        area = roc_auc_score(np.repeat([1, 0], TRIALS), np.append(inside, outside))
        assert area == pytest.approx(exact.auroc, abs=0.015)


def test_the_posterior_is_that_of_a_regression_on_the_mean():
    rng = np.random.default_rng(0)
    mu = rng.normal(size=100_000)
    mean = rng.normal(mu, size=(3, len(mu))).mean(0)
    centre, deviation = simulation.posterior(mean, 3)
    assert np.polyfit(mean, mu, 1)[0] == pytest.approx(centre[0] / mean[0], abs=0.01)
    assert (mu - centre).std() == pytest.approx(deviation, abs=0.01)  # 1/2, not the notes' 1/4


@given(st.integers(1, 5000), st.integers(1, 500), st.floats(0, 1))
def test_the_worst_error_stays_above_the_bound_and_nearly_meets_it(d, n, alpha):
    worst, bound = (
        simulation.closed_form("shrink", d, n, alpha).mean_in,
        simulation.lower_bound(d, n, alpha),
    )
    assert bound - 1e-9 <= worst <= bound + d / n * (1 / n + 1 / d)


def test_no_other_error_of_that_size_hides_members_better():
    rng = np.random.default_rng(0)
    mu = rng.normal(size=(4000, D))
    mean = rng.normal(mu, N**-0.5)
    worst = simulation.release(mean, "shrink", ALPHA, rng)
    np.testing.assert_allclose(np.linalg.norm(worst - mean, axis=1), ALPHA * D**0.5)
    for direction in (-np.sign(mean), mean, -(mean**3), rng.normal(size=mean.shape)):
        error = ALPHA * D**0.5 * direction / np.linalg.norm(direction, axis=1, keepdims=True)
        assert (
            simulation.statistic(mean + error, mean, mu).mean()
            > simulation.statistic(worst, mean, mu).mean()
        )
