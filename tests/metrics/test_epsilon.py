import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from genvsdisc.metrics import epsilon


@pytest.mark.parametrize(("right", "guesses"), [(75, 100), (100, 100), (900, 1000)])
def test_without_delta_the_bound_is_clopper_and_pearsons(right, guesses):
    expected = logit(stats.beta.ppf(0.05, right, guesses - right + 1))
    assert epsilon.lower_bound(right, guesses, 1000, 0) == pytest.approx(expected)


def test_it_gives_the_values_in_steinke_nasr_and_jagielski():
    assert epsilon.lower_bound(75, 100, 100, 1e-4) == pytest.approx(0.699, abs=1e-3)
    assert epsilon.lower_bound(75, 100, 1000, 1e-4) == pytest.approx(0.673, abs=1e-3)


@pytest.mark.slow
def test_randomised_response_is_seldom_accused_of_more_than_its_epsilon():
    rng, bounds = np.random.default_rng(0), []
    for _ in range(40):
        included = rng.random(1000) < 0.5
        scores = (included == (rng.random(1000) < expit(2))) + 0.1 * rng.random(1000)
        bounds.append(epsilon.audit(scores, included, 0)[0])
    assert np.mean(np.array(bounds) > 2) <= 0.1
    assert np.median(bounds) > 1.5
