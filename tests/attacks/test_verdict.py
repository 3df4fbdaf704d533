"""The verdict's error rates. benchmarks/verdict.py measures them with the GBMs at full size."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import settings

from genvsdisc import api
from genvsdisc.attacks.assess import attack_scores
from genvsdisc.attacks.findings import findings
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.cli import main

THRESHOLDS = ["max_prob", "entropy", "log_loss", "modified_entropy"]


@pytest.fixture(autouse=True)
def _small_gbms(monkeypatch):
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)


def scored(seed, members=2000, others=2000, classes=3, skew=0.0, exposed=0):
    """A model that has learned, is surer of later classes, and leaks only its `exposed` rows."""
    rng = np.random.default_rng(seed)
    member = np.arange(members + others) < members
    label = rng.integers(classes, size=len(member))
    label[~member & (rng.random(len(member)) < skew)] = 0
    truth = np.eye(classes)[label]
    logits = rng.normal(size=truth.shape) + truth * (1.5 + label[:, None] % 3)
    logits[:exposed] += 12 * truth[:exposed]
    return member, label, logits


def leaks(member, label, logits, names=THRESHOLDS):
    view = View(Outputs(member, label, logits, logits.argmax(1)), settings().attack)
    found = findings(attack_scores(view, [ATTACKS[name] for name in names]), view.outputs)
    return any(finding["leak"] for finding in found.values())


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [{}, {"skew": 0.8}, {"members": 600, "others": 40}, {"classes": 12}], ids=str
)
def test_noise_raises_an_alarm_in_at_most_one_run_in_twenty(case):
    case = {"members": 150, "others": 150} | case
    names = [*THRESHOLDS, "gbm_logits"]
    assert sum(leaks(*scored(seed, **case), names) for seed in range(60)) <= 3


@pytest.mark.parametrize("case", [{}, {"others": 1000}, {"classes": 40}, {"skew": 0.5}], ids=str)
def test_one_member_in_a_hundred_fully_exposed_is_found(case):
    assert all(leaks(*scored(seed, exposed=20, **case)) for seed in range(3))


def test_an_all_clear_says_how_many_exposed_rows_it_would_have_noticed():
    found = api.attack(*scored(0, others=333))
    count = found["leakage"]["probabilities"]["detectable"]
    assert f"About {count} fully exposed rows" in found["verdict"][0]
    assert api.attack(*scored(0, others=333, exposed=count + 3))["leak"]


def test_a_split_by_the_usual_seed_is_no_leak_among_tied_labels():
    _, label, logits = scored(1, 1000, 1000)
    member = np.random.default_rng(0).random(2000) < 0.8
    assert not leaks(member, label, 750 * np.eye(3)[logits.argmax(1)])


@pytest.mark.slow
def test_popular_texts_on_both_sides_raise_no_alarm():
    for seed in range(5):
        _, label, logits = scored(seed, 1800, 0)
        rows = np.r_[np.arange(1800), np.repeat(np.argsort(logits.max(1))[:60], 10)]
        member = np.random.default_rng(seed).permutation(2400) < 2000
        assert not api.attack(member, label[rows], logits[rows])["leak"]


def test_a_leak_in_one_small_class_is_found_and_named():
    member, label, logits = scored(0, classes=30)
    logits[member & (label == 6), 6] += 1.3
    found = api.attack(member, label, logits)
    assert found["leak"]
    assert "the class 6" in found["verdict"][0]


def test_classes_in_other_shares_are_no_leak_and_are_named():
    found = api.attack(*scored(0, 600, 600, classes=2, skew=0.9))
    assert found["attacks"]["gbm_logits"]["auroc"] > 0.65
    assert (found["leak"], "no clear leak" in found["verdict"][0]) == (False, True)
    assert "against 9" in found["warnings"][0]


def test_a_leak_through_the_logits_alone_is_the_verdict():
    member, label, logits = scored(0, 400, 400)
    found = api.attack(member, label, logits + 3 * member[:, None])
    assert (found["leak"], found["leakage"]["probabilities"]["leak"]) == (True, False)
    assert found["verdict"][0].startswith("The model's logits give its training rows away")


def test_there_is_no_all_clear_where_a_leak_could_hide():
    member, label, logits = scored(0, 400, 400)
    assert api.attack(member, label, logits)["leak"] is False
    saturated = logits.copy()
    saturated[:30] = 40 * np.eye(3)[label[:30]]
    few, absent = np.arange(800) < 440, member | (label > 0) | (np.arange(800) < 405)
    for arrays in (
        (member, label, np.random.default_rng(1).normal(size=logits.shape)),
        (member, (label + 1) % 3, logits),
        (member[few], label[few], logits[few]),
        (member[absent], label[absent], logits[absent]),
        (member, label, saturated),
    ):
        found = api.attack(*arrays)
        assert found["leak"] is not False
        assert "no clear leak" not in " ".join(found["verdict"])


@pytest.mark.parametrize("exposed", [0, 100])
def test_the_verdict_the_page_and_the_list_count_the_same_rows(tmp_path, capsys, exposed):
    member, label, logits = scored(0, exposed=exposed)
    frame = pd.DataFrame(logits).add_prefix("logit_").assign(member=member, label=label)
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert main(["attack", str(tmp_path / "a.csv"), "--out", str(tmp_path / "o"), "--json"]) == 0
    found, listed = json.loads(capsys.readouterr().out), pd.read_csv(tmp_path / "o/exposed.csv")
    (chance,), page = set(listed["found_by_chance"]), (tmp_path / "o/index.html").read_text()
    assert (found["leak"], set(listed["attack"])) == (bool(exposed), {found["strongest"]})
    assert set(range(1, exposed + 1)) <= set(listed["id"])
    assert 15 <= chance <= 25
    assert f"finds {len(listed)} of 2,000" in found["verdict"][0]
    assert page.count(f"finds {len(listed)} of 2,000") == page.count(f"would find {chance}.") == 2
