"""How often the shuffled control fails, on simulated scores with a known AUROC."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from genvsdisc.metrics import roc
from genvsdisc.metrics.controls import shuffled_failures

MEMBER = np.arange(756) < 256


def shuffled_results(true, count):
    rng, shift = np.random.default_rng(0), norm.ppf(true) * np.sqrt(2)
    samples = (rng.normal(shift * MEMBER) for _ in range(count))
    rows = [(roc.auroc(s, MEMBER), *roc.auroc_interval(s, MEMBER)) for s in samples]
    frame = pd.DataFrame(rows, columns=["shuffled_auroc", "shuffled_low", "shuffled_high"])
    return frame.assign(dataset="a", paradigm="ar", size="large", n_train="256", seed=frame.index)


def failing_share(true, models, runs):
    """Each run stands under an attack's name of its own, since attacks are tested one by one."""
    results = shuffled_results(true, models * runs)
    return len(shuffled_failures(results.assign(attack=results.index // models))) / runs


@pytest.mark.slow
@pytest.mark.parametrize(("models", "runs"), [(1, 3000), (12, 1000)])
def test_a_valid_run_fails_less_than_once_in_100(models, runs):
    assert failing_share(0.5, models, runs) < 0.01


@pytest.mark.parametrize("models", [4, 12])
def test_a_planted_auroc_fails(models):
    assert failing_share(0.58, models, 100) == 1


def test_a_bias_too_small_to_matter_passes_however_many_models_show_it():
    assert failing_share(0.49, 600, 1) == 0
