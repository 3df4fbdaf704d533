import numpy as np
import pytest
from scipy.special import softmax

from genvsdisc.metrics import calibration


def answers(rows, seed=0):
    """Logits that are calibrated as they are."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(rows, 4)) * 2
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(1)


@pytest.mark.parametrize("factor", [0.01, 1, 20])
def test_the_factor_that_spoiled_the_logits_is_found(factor):
    logits, label = answers(3000)
    assert calibration.temperature(factor * logits, label) == pytest.approx(factor, rel=0.12)
    chances = calibration.private_chances(factor * logits, label, 1)
    assert chances[np.abs(np.log(calibration.TEMPERATURES / factor)) < 0.4].sum() > 0.99


def test_a_model_that_made_no_mistake_is_not_made_certain():
    logits = np.tile([1.0, 0.0], (48, 1))
    found = calibration.temperature(logits, np.zeros(48, int))
    assert softmax(logits[0] / found)[0] == pytest.approx(49 / 50, abs=0.004)


@pytest.mark.parametrize("seed", range(5))
def test_one_absent_row_moves_no_private_chance_by_more_than_epsilon(seed):
    logits, label = answers(30, seed)
    before = calibration.private_chances(logits[1:], label[1:], 0.5)
    logits[0], label[0] = [3, 0, 0, 0], seed % 2
    after = calibration.private_chances(logits, label, 0.5)
    assert 0 < np.abs(np.log(after / before)).max() <= 0.5


def test_a_few_hundred_rows_calibrate_privately():
    logits, label = answers(375)
    sure = [softmax(logits / t, axis=1).max(1).mean() for t in calibration.TEMPERATURES]
    gaps = np.abs(np.array(sure) - (logits.argmax(1) == label).mean())
    assert calibration.private_chances(logits, label, 1) @ gaps < 0.01
