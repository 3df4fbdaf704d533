"""Our own attacks: the choice among them, the text's length, and the public model."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import cross_val_predict

from genvsdisc.attacks import calibrated, gbm, strongest
from genvsdisc.attacks.assess import PAPER_SETTINGS
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import in_suite
from genvsdisc.metrics import roc
from genvsdisc.training.public import linear_log_odds

NAMES = [attack.name for attack in in_suite("grid", "channels", "public")]


def view_with(scores, member):
    zeros = np.zeros(len(member), int)
    view = View(Outputs(member, zeros, np.zeros((len(member), 2)), zeros), PAPER_SETTINGS)
    view.scores.update(scores)
    return view


def test_the_luckiest_of_many_attacks_is_not_taken_for_a_leak():
    rng, member, naive, ours = np.random.default_rng(0), np.arange(200) < 64, [], []
    for _ in range(60):
        scores = {name: rng.normal(size=200) for name in NAMES}
        naive.append(max(roc.auroc(own, member) for own in scores.values()))
        ours.append(roc.auroc(strongest.by_auroc(view_with(scores, member)), member))
    assert np.mean(naive) > 0.57
    assert np.mean(ours) == pytest.approx(0.5, abs=0.02)


def test_each_measure_finds_the_attack_that_is_best_at_it():
    rng, rows = np.random.default_rng(0), np.arange(4000)
    member = rows % 2 == 0
    scores = {name: rng.normal(size=4000) for name in NAMES}
    scores["joint"] += 1.0 * member
    scores["log_loss"] += 0.5 * member
    scores["marginal"] += 9.0 * member * (rows >= 3000)
    view = view_with(scores, member)
    found = strongest.by_auroc(view)
    for choose in (strongest.on_probabilities, strongest.by_tpr):
        choose(view)
    assert list(view.chosen.values()) == ["joint", "log_loss", "marginal"]
    assert roc.auroc(found, member) == pytest.approx(roc.auroc(scores["joint"], member))


def likelihoods(rows=1500):
    rng = np.random.default_rng(0)
    member, label, lengths = (
        np.arange(rows) % 2 == 0,
        np.arange(rows) % 3,
        rng.integers(5, 99, rows),
    )
    means = rng.normal(-5 + 0.4 * member, 0.3)[:, None] + rng.normal(0, 0.01, (rows, 3))
    return Outputs(member, label, means * lengths[:, None], label, lengths)


def test_a_sum_over_tokens_hides_nothing_from_an_attacker_who_knows_the_length():
    outputs = likelihoods()
    mean, summed = (
        View(outputs, PAPER_SETTINGS.model_copy(update={"likelihood": form, "folds": 3}))
        for form in ("mean", "sum")
    )
    np.testing.assert_array_equal(gbm.on_channels(summed), gbm.on_channels(mean))
    paper, ours = (roc.auroc(f(summed), outputs.member) for f in (gbm.on_logits, gbm.on_channels))
    assert paper < 0.65 < 0.78 < ours


def test_the_binned_trees_are_no_weaker_than_exact_ones():
    view = View(likelihoods(), PAPER_SETTINGS.model_copy(update={"folds": 3}))
    member, features = view.outputs.member, np.c_[view.logits, np.eye(3)[view.outputs.label]]
    peer = GradientBoostingClassifier(random_state=0)
    exact = cross_val_predict(peer, features, member, cv=3, method="decision_function")
    assert roc.auroc(gbm.on_logits(view), member) > roc.auroc(exact, member) - 0.01


@pytest.mark.parametrize("spread", [0, 2])
def test_lira_pools_the_gap_only_as_far_as_the_rows_share_it(spread):
    """The best test knows each row's gap. Four reference models estimate it poorly."""
    rng, rows = np.random.default_rng(0), 20_000
    inside = (np.arange(5)[:, None] + np.arange(rows)) % 2 == 0
    scores = rng.normal(size=(5, rows)) + inside * rng.normal(1, spread, rows)
    mean_in, mean_out = ((scores[1:] * side).sum(0) / 2 for side in (inside[1:], ~inside[1:]))
    pooled = scores[0] - (mean_in + mean_out) / 2
    found, *simpler = (
        roc.auroc(each, inside[0])
        for each in (
            calibrated.lira_online(scores[0], scores[1:], inside[1:]),
            pooled,
            pooled * (mean_in - mean_out),
        )
    )
    assert found > max(simpler) - 0.003
    assert found > min(simpler) + 0.03


def test_the_public_head_never_sees_the_row_that_it_scores():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    noise = rng.normal(size=(200, 400))  # which a head could fit perfectly
    assert (linear_log_odds(noise, labels, labels >= 0) > 0).mean() < 0.6
    assert (linear_log_odds(noise + labels[:, None], labels, labels >= 0) > 0).all()


def test_the_public_head_does_not_learn_a_held_out_sentence_from_its_other_style():
    rng, labels = np.random.default_rng(0), np.arange(300) % 2
    members, held_out = rng.normal(size=(2, 100, 400))
    rows, usable = np.concatenate([members, held_out, held_out]), np.arange(300) < 100
    assert (linear_log_odds(rows, labels, labels >= 0)[100:] > 0).mean() > 0.85
    assert (linear_log_odds(rows, labels, usable)[100:] > 0).mean() < 0.65
