"""Users' tables of scores that would give a wrong number if they were taken at their word."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import log_softmax, softmax
from sklearn.metrics import roc_auc_score

from genvsdisc import api
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.repeats import with_repeats
from genvsdisc.attacks.users import assess_table
from genvsdisc.data.readers.tables import from_frame
from genvsdisc.metrics import roc
from genvsdisc.metrics.codes import accuracy_if_recoded


@pytest.fixture(autouse=True)
def _few_trees(monkeypatch):
    from genvsdisc.attacks import users

    quick = users.PAPER_SETTINGS.model_copy(update={"trees": 30, "folds": 3})
    monkeypatch.setattr(users, "PAPER_SETTINGS", quick)


def model(rows=300, classes=3, skill=4.0, leak=2.0, seed=0):
    rng, member = np.random.default_rng(seed), np.arange(rows) % 2 == 0
    label = rng.integers(classes, size=rows)
    lead = np.eye(classes)[label] * (skill + leak * member)[:, None]
    return member, label, rng.normal(size=(rows, classes)) + lead


def width(result):
    return np.diff(result["auroc_ci"])[0]


def test_repeats_of_noise_find_nothing_and_narrow_no_interval():
    member, label, logits = model(skill=0, leak=0)
    rows = np.repeat(np.arange(300), 5)
    jitter = np.random.default_rng(1).normal(0, 1e-7, (1500, 3))  # as from another batch
    once, often = (
        api.attack(member, label, logits),
        api.attack(member[rows], label[rows], logits[rows] + jitter),
    )
    assert (once["repeats"], often["repeats"]) == (0, pytest.approx(1200, abs=10))
    assert "rows repeat" in often["warnings"][0]
    for name, result in often["attacks"].items():
        assert abs(result["auroc"] - 0.5) < 0.1
        assert width(result) == pytest.approx(width(once["attacks"][name]), rel=0.1)


def test_an_interval_over_copies_covers_the_truth():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        examples = np.repeat(np.arange(160), rng.geometric(0.3, 160))
        member = examples < 80
        scores = rng.normal(size=160)[examples] + member
        low, high = roc.auroc_interval(scores, member, examples=examples)
        covered += low <= 0.7602 <= high  # Φ(1 / √2)
    assert covered >= 0.93 * 400


def test_rows_on_both_sides_are_named_and_score_as_chance():
    _, label, logits = model(skill=0, leak=0)
    found = api.attack(np.arange(600) < 300, np.tile(label, 2), np.tile(logits, (2, 1)))
    assert "300 members recur among the non-members" in found["warnings"][0]
    assert [r["auroc"] for r in found["attacks"].values()] == pytest.approx([0.5] * 9)


@pytest.mark.parametrize("classes", [2, 77])
def test_hard_labels_are_ties_and_keep_their_leak(classes):
    member, label, logits = model(600, classes, skill=0.3, leak=6)
    found = api.attack(member, label, 3 * np.eye(classes)[logits.argmax(1)])
    assert found["repeats"] == 0
    right = logits.argmax(1) == label
    assert found["attacks"]["gbm_logits"]["auroc"] > roc_auc_score(member, right) - 0.05


def test_rows_that_meet_by_chance_in_a_large_file_are_no_repeats():
    member, label, logits = model(50_000, 2)
    logits = log_softmax(logits, axis=1).astype(np.float32).astype(float)
    assert with_repeats(Outputs(member, label, logits, label)).examples is None


@pytest.mark.slow
@pytest.mark.parametrize(("prefix", "whole"), [("prob_", 1), ("logit_", 1), ("Probability ", 100)])
def test_probabilities_give_the_logits_numbers_for_the_attacks_that_they_allow(prefix, whole):
    member, label, logits = model()
    frame = pd.DataFrame(whole * softmax(logits, axis=1)).add_prefix(prefix)
    found = assess_table(from_frame("a", frame.assign(member=member, label=label)), "mean").numbers
    expected = api.attack(member, label, logits)
    assert set(expected["attacks"]) - set(found["attacks"]) == {"gbm_logits", "gbm_channels"}
    for name, result in found["attacks"].items():
        assert result["auroc"] == pytest.approx(expected["attacks"][name]["auroc"], abs=0.005)
    assert ("probabilities" in found["warnings"][0], expected["warnings"]) == (True, [])


def test_scores_named_prob_must_sum_to_one():
    frame = pd.DataFrame({"member": [0, 1], "label": 0, "prob_0": [0.5, 0.9], "prob_1": 0.5})
    with pytest.raises(ValueError, match=r"row 2.*sums to 1"):
        assess_table(from_frame("a", frame), "mean")


def test_minus_infinity_is_a_probability_of_zero():
    member, label, logits = model()
    logs = log_softmax(logits, axis=1)
    logs[logs < -7] = -np.inf
    expected = roc_auc_score(member, softmax(logs, axis=1)[np.arange(300), label])
    assert api.attack(member, label, logs)["attacks"]["log_loss"]["auroc"] == pytest.approx(
        expected, abs=1e-3
    )


def test_columns_in_another_order_and_swapped_sides_are_pointed_out():
    member, label, logits = model()
    accuracy = (logits.argmax(1) == label)[~member].mean()
    warning = api.attack(member, label, logits[:, [1, 0, 2]])["warnings"][0]
    assert f"another order of the columns gives {accuracy:.2f}" in warning
    swapped = api.attack(~member, label, logits)
    assert "may be swapped" in swapped["verdict"][0]
    assert (swapped["leak"], swapped["advice"]) == (None, [])


@pytest.mark.parametrize("classes", [2, 5, 77])
def test_luck_never_suggests_other_codes(classes):
    rng = np.random.default_rng(0)
    assert not any(accuracy_if_recoded(*rng.integers(classes, size=(2, 200))) for _ in range(50))


def test_with_many_classes_the_gbm_finds_what_the_true_labels_score_shows():
    found = api.attack(*model(1000, 77))["attacks"]
    assert found["gbm_logits"]["auroc"] > found["log_loss"]["auroc"] - 0.03 > 0.8


def test_tensors_are_read_as_arrays():
    member, label, logits = model(60)
    tensor = torch.tensor(logits, requires_grad=True).bfloat16()
    expected = api.attack(member, label, tensor.detach().float().numpy())
    assert api.attack(torch.tensor(member), list(torch.tensor(label)), tensor) == expected
    assert api.attack(member, label, list(tensor)) == expected


@pytest.mark.parametrize("attributes", [[["a", "b"]], ["a", "b"], {"x": [["a"], ["b", "c"]]}])
def test_attributes_of_the_wrong_shape_get_a_message(attributes):
    with pytest.raises(api.UserError, match=r"must map|one value"):
        api.groups([0, 1], [0, 1], attributes)


def test_groups_refuse_other_codes_and_warn_of_a_renaming():
    label, site = np.arange(90) % 3, {"site": ["a"] * 90}
    with pytest.raises(ValueError, match="labels are 1, 2, 3, and the predictions 0, 1, 2"):
        api.groups(label + 1, label, site)
    assert "1.00 if the predicted" in api.groups(label, (label + 1) % 3, site)["warnings"][0]
    abstaining = np.where(np.arange(90) < 9, 7, label)
    assert "counts as wrong" in api.groups(label, abstaining, site)["warnings"][0]
    assert api.groups(label, label, site)["warnings"] == []


def rounded(logits, form):
    if form == "bf16":
        return torch.tensor(logits).bfloat16().double().numpy()
    if form == "logits":
        return logits.round(2)
    with np.errstate(divide="ignore"):
        return np.log(softmax(logits, axis=1).round(form)).clip(-750)


@pytest.mark.parametrize("form", ["bf16", "logits", 2, 4])
@pytest.mark.parametrize("rows", [200, 5000])
def test_rounding_alone_makes_no_copies(form, rows):
    for seed in range(5):
        member, label, logits = model(rows, 2, seed=seed)
        assert with_repeats(Outputs(member, label, rounded(logits, form), label)).examples is None


@pytest.mark.parametrize(("classes", "jitter"), [(2, 1e-3), (20, 1e-5), (3, 0)])
def test_copies_are_found_whatever_their_jitter_and_their_sides(classes, jitter):
    _, label, logits = model(300, classes, skill=0, leak=0)
    rng, rows = np.random.default_rng(1), np.append(np.arange(300), np.arange(60))
    noisy = logits[rows] + rng.normal(0, jitter, (360, classes))
    found = with_repeats(Outputs(rng.random(360) < 0.5, label[rows], noisy, label[rows])).examples
    assert (found[:60] == found[300:]).all()
    assert found.max() > 285


def test_copies_among_coarse_probabilities_are_found():
    member, label, logits = model(200, 2, skill=0, leak=0)
    rows = np.repeat(np.arange(200), 4)
    found = api.attack(member[rows], label[rows], softmax(logits, axis=1).round(2)[rows])
    assert (found["attacks"]["gbm_probs"]["auroc"] < 0.6, found["repeats"] > 590) == (True, True)


def test_other_codes_are_found_when_one_class_is_most():
    label = np.random.default_rng(0).choice(3, 400, p=[0.9, 0.07, 0.03])
    prediction = np.where(np.arange(400) % 8, label, (label + 1) % 3)
    assert accuracy_if_recoded(label, (prediction + 1) % 3) == pytest.approx(0.875)
