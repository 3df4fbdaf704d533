"""Intervals of paired differences, on simulated scores whose true AUROCs are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from genvsdisc.metrics import roc
from genvsdisc.metrics.blocks import BLOCKS, blocks_of, from_influence, jackknife
from genvsdisc.metrics.intervals import Estimate, estimate, holm

MEMBERS, NONMEMBERS = 128, 400
MEMBER = np.arange(MEMBERS + NONMEMBERS) < MEMBERS
DATASET_SPREAD = 0.3


def auroc_with_deviations(scores, blocks):
    influence = roc.auroc_influence(scores, MEMBER)
    return np.array([roc.auroc(scores, MEMBER), *from_influence(influence, blocks)])


def simulate(rng, shifts, datasets, seeds, seed_spread):
    """Two models on the same rows. A row's difficulty is 64% of its score's variance. Seeds share
    their non-members, and draw their own members. A model's members score higher by its shift,
    which varies by data set and by seed."""
    pairs, differences = [], []
    for dataset in range(datasets):
        own = np.array(shifts) + rng.normal(0, DATASET_SPREAD * (datasets > 1), 2)
        difficulty, blocks = rng.normal(size=len(MEMBER)), rng.integers(BLOCKS, size=len(MEMBER))
        for seed in range(seeds):
            difficulty[:MEMBERS] = rng.normal(size=MEMBERS)
            noise = rng.normal(size=(2, len(MEMBER)))
            scores = 0.8 * difficulty + 0.6 * noise + rng.normal(own, seed_spread)[:, None] * MEMBER
            first, second = (auroc_with_deviations(each, blocks) for each in scores)
            pairs.append((str(dataset), seed, MEMBERS))
            differences.append(first - second)
    table = pd.DataFrame(pairs, columns=["dataset", "seed", "fewest_rows"])
    return estimate(table, np.array(differences))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shifts", "datasets", "seeds", "seed_spread"),
    [
        ((1, 0.5), 1, 1, 0),
        ((1, 0.5), 1, 2, 0),
        ((1, 0.5), 1, 2, 0.3),
        ((4.5, 3.5), 1, 1, 0),  # AUROCs of 0.999 and 0.993
        ((4.5, 3.5), 1, 2, 0.3),
        ((4.5, 0.3), 1, 2, 0.3),
        ((3.5, 2.5), 4, 2, 0.3),
    ],
)
def test_an_interval_covers_the_truth(shifts, datasets, seeds, seed_spread):
    rng = np.random.default_rng(0)
    variance = 2 + seed_spread**2 + DATASET_SPREAD**2 * (datasets > 1)
    first, second = stats.norm.cdf(np.array(shifts) / np.sqrt(variance))
    runs = [simulate(rng, shifts, datasets, seeds, seed_spread) for _ in range(300)]
    intervals = [run.interval() for run in runs]
    assert np.mean([-1 <= low <= first - second <= high <= 1 for low, high in intervals]) >= 0.93


def test_pairing_by_row_gives_the_spread_that_fresh_rows_give():
    rng = np.random.default_rng(0)
    runs = [simulate(rng, (1, 0.8), 1, 1, 0) for _ in range(300)]
    spread = np.std([run.effect for run in runs])
    assert np.mean([run.row_error for run in runs]) == pytest.approx(spread, rel=0.1)
    low, high = roc.auroc_interval(rng.normal(MEMBER * 1.0), MEMBER)
    assert spread < 0.7 * np.sqrt(2) * (high - low) / 2 / 1.96  # that of unpaired AUROCs


def test_influences_are_what_leaving_a_block_out_does():
    scores, blocks = (
        np.random.default_rng(0).normal(MEMBER * 1.0),
        blocks_of(np.arange(len(MEMBER))),
    )
    left_out = jackknife(lambda rows: roc.auroc(scores[rows], MEMBER[rows]), blocks)
    np.testing.assert_allclose(auroc_with_deviations(scores, blocks)[1:], left_out, atol=1e-3)


def test_a_row_has_the_same_block_whichever_rows_are_with_it():
    assert list(blocks_of(np.array([7, 3]))) == list(blocks_of(np.arange(5000))[[7, 3]])


def over(datasets, effects):
    pairs = pd.DataFrame({"dataset": datasets, "seed": 0, "fewest_rows": np.inf})
    return estimate(pairs, np.pad(np.array(effects)[:, None], ((0, 0), (0, BLOCKS))))


def test_with_no_rows_it_is_students_test_and_sst_counts_with_rotten_tomatoes():
    found = over(["sst2", "sst5", "rotten_tomatoes", "imdb", "emotion"], [0.1, 0.2, 0.6, 0.1, 0.25])
    expected = stats.ttest_1samp([0.3, 0.1, 0.25], 0)
    assert found.units == 3
    assert found.interval() == pytest.approx(tuple(expected.confidence_interval()))
    assert found.p_value(found.effect) == pytest.approx(expected.pvalue)


def test_an_interval_stays_within_the_values_of_its_quantity():
    assert Estimate(0.9, 2, 0.1, 0, 0).interval(0, 1) == (0, 1)


def test_holm_stops_at_the_first_test_that_does_not_reject():
    # Times 4, 3, 2 and 1, the sorted values are 0.02, 0.03, 0.06 and 0.04.
    assert list(holm(pd.Series([0.04, 0.005, 0.03, 0.01]))) == [False, True, False, True]
