import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit, softmax
from scipy.stats import entropy, norm
from sklearn.metrics import roc_auc_score

from genvsdisc import api
from genvsdisc.attacks.assess import PAPER_SETTINGS, assess, attack_scores, run_attacks
from genvsdisc.attacks.blind import blind_scores
from genvsdisc.attacks.crossfit import assign_folds, cross_fit
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import in_suite
from genvsdisc.errors import UserError
from genvsdisc.metrics import roc
from genvsdisc.metrics.transforms import log_entropy, log_odds

GRID = in_suite("grid")
QUICK = PAPER_SETTINGS.model_copy(update={"trees": 20, "folds": 3})


def view(logits, label, member, n_tokens=None, chosen=QUICK):
    return View(Outputs(member, label, logits, logits.argmax(1), n_tokens), chosen)


def attack(logits, label, member, n_tokens=None, **changes):
    return run_attacks(
        view(logits, label, member, n_tokens, QUICK.model_copy(update=changes)), GRID
    )


def sample(rows, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    return rng, rng.integers(classes, size=rows), np.arange(rows) % 2 == 0


@given(st.integers(0, 1000), st.integers(2, 7))
def test_log_odds_and_entropy_are_the_plain_ones_where_those_work(seed, classes):
    logits = np.random.default_rng(seed).normal(-300, 2, (20, classes)).round()  # with ties
    p = softmax(logits, axis=1)
    np.testing.assert_allclose(log_odds(logits), logit(p), atol=1e-9)
    np.testing.assert_allclose(log_entropy(log_odds(logits)), np.log(entropy(p, axis=1)), atol=1e-9)


def test_threshold_attacks_are_the_papers_formulas():
    rng, label, member = sample(300, 4)
    logits = rng.normal(size=(300, 4)) + np.eye(4)[label] * member[:, None]
    p, found = softmax(logits, axis=1), attack(logits, label, member)
    formulas = {
        "max_prob": p.max(1),
        "entropy": -entropy(p, axis=1),
        "ground_truth": p[range(300), label],
        "log_loss": np.log(p[range(300), label]),
    }
    for name, scores in formulas.items():
        assert found[name].auroc == pytest.approx(roc_auc_score(member, scores))


@pytest.mark.parametrize("record", in_suite("grid", "channels"), ids=lambda record: record.name)
def test_an_attack_uses_what_its_record_says_and_no_more(record):
    def scores(logits, member):
        return attack_scores(view(logits, label, member, np.full(60, 4)), [record])[record.name]

    rng, label, member = sample(60, 3)
    logits = rng.integers(-64, 64, (60, 3)) / 8  # exact in binary, so offsets round nothing
    offsets = rng.integers(-9, 9, (60, 1))  # which leave the probabilities as they are
    usual = scores(logits, member)
    assert np.allclose(scores(logits + offsets, member), usual) == (record.sees == "probabilities")
    assert np.allclose(scores(logits, rng.permutation(member)), usual) != record.learned


@pytest.mark.slow
def test_equal_scores_give_one_half_in_any_order():
    for members in itertools.combinations(range(6), 3):
        member = np.isin(range(6), members)
        scores = attack_scores(view(np.ones((6, 2)), np.zeros(6, int), member), GRID)
        assert {roc.auroc(values, member) for values in scores.values()} == {0.5}


def test_equal_scores_give_one_half_with_uneven_folds():
    found = attack(np.ones((31, 2)), np.zeros(31, int), np.arange(31) < 7, folds=5)
    assert [result.auroc for result in found.values()] == pytest.approx([0.5] * 6)


@pytest.mark.parametrize(("inside", "outside"), [(30, 22), (60, 45), (2000, 1000)])
def test_saturation_does_not_pass_for_privacy(inside, outside):
    rng, label, member = sample(200)
    logits = np.eye(2)[label] * rng.normal(np.where(member, inside, outside))[:, None]
    assert all(result.auroc > 0.98 for result in attack(logits, label, member).values())


def test_a_shared_offset_leaks_through_logits_and_not_through_probabilities():
    rng, label, member = sample(2000)
    found = attack(rng.normal(size=(2000, 2)) + 2 * member[:, None], label, member)
    assert found["gbm_logits"].auroc == pytest.approx(norm.cdf(2), abs=0.015)  # the optimum
    assert found["gbm_probs"].auroc == pytest.approx(0.5, abs=0.05)
    assert found["gbm_logits"].shuffled_auroc == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_gbm_channels_finds_a_margin_that_large_shared_offsets_hide_from_the_papers_gbm():
    rng, member = np.random.default_rng(0), np.arange(600) < 300
    label = rng.integers(2, size=600)
    margins = 0.01 * rng.normal(2.0 * member)
    logits = rng.normal(-5, 1, (600, 1)) + margins[:, None] * np.eye(2)[label]
    found = api.attack(member, label, logits)["attacks"]
    assert found["gbm_channels"]["auroc"] > 0.87 > 0.65 > found["gbm_logits"]["auroc"]


@pytest.mark.slow
def test_the_papers_gbm_finds_nothing_in_noise():
    areas = []
    for seed in range(4):
        rng, label, member = sample(256, 5, seed)
        scores = attack_scores(
            view(rng.normal(size=(256, 5)), label, member, None, PAPER_SETTINGS), GRID
        )
        areas += [roc.auroc(scores[name], member) for name in ("gbm_probs", "gbm_logits")]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.05)


def test_length_drowns_the_sum_and_not_the_mean():
    rng, label, member = sample(600)
    lengths = rng.integers(5, 200, size=600)
    sums = lengths[:, None] * rng.normal(-5 + 0.3 * member[:, None], 0.1, (600, 2))
    assert attack(sums, label, member, lengths)["gbm_logits"].auroc > 0.97
    assert attack(sums, label, member, lengths, likelihood="sum")["gbm_logits"].auroc < 0.7


def test_only_the_class_that_leaks_has_a_high_auroc():
    rng, label, member = sample(1200)
    logits = np.eye(3)[label] * rng.normal(3 + 4 * (member & (label == 1)))[:, None]
    for result in attack(logits, label, member).values():
        assert result.auroc_by_class[0] == pytest.approx(0.5, abs=0.08)
        assert result.auroc_by_class[1] > 0.95
        assert result.auroc_by_class[2] is None


def test_a_sampled_gbm_keeps_the_rare_members_and_says_so():
    rng, label, _ = sample(3000)
    member = np.arange(3000) < 30
    logits = rng.normal(size=(3000, 2)) + 4 * member[:, None]
    outputs = Outputs(member, label, logits, label)
    report = assess(View(outputs, QUICK.model_copy(update={"max_rows": 100})), GRID)
    assert report["gbm_sampled"]
    assert report["attacks"]["gbm_logits"]["auroc"] > 0.95


def test_one_side_missing_is_refused():
    with pytest.raises(UserError, match="0 non-members"):
        attack(np.ones((5, 2)), np.zeros(5, int), np.ones(5, bool))


@pytest.mark.slow
@pytest.mark.parametrize(("shift", "low", "high"), [(0, 0.47, 0.53), (20, 0.8, 1)])
def test_the_blind_control_sees_a_shift_in_the_text_and_nothing_else(shift, low, high):
    areas = []
    for seed in range(8):
        rng, label, member = sample(600, seed=seed)
        texts = [" ".join(f"w{w}" for w in rng.integers(60, size=12) + shift * m) for m in member]
        areas.append(roc.auroc(blind_scores(texts, label, member), member))
    assert low <= np.mean(areas) <= high


def test_a_cross_fitted_interval_covers_chance_where_delongs_own_does_not():
    def intervals(seed):
        rng, _, member = sample(200, seed=seed)
        x = rng.normal(size=(200, 20))

        def by_means(rest, held):
            return x[held] @ (x[rest][member[rest]].mean(0) - x[rest][~member[rest]].mean(0))

        scores = cross_fit(by_means, member, assign_folds(member, 5), 1000)
        return [roc.auroc_interval(scores, member, cross_fitted=c) for c in (False, True)]

    low, high = np.array([intervals(seed) for seed in range(400)]).T
    plain, doubled = ((low <= 0.5) & (high >= 0.5)).mean(1)
    assert plain < 0.9
    assert 0.93 <= doubled <= 0.98
