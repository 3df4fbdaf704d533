"""Attacks on the rows of the rare groups."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from genvsdisc.attacks.assess import PAPER_SETTINGS, run_attacks
from genvsdisc.attacks.outputs import Outputs, View
from genvsdisc.attacks.rare import rare_groups, rare_rows
from genvsdisc.attacks.registry import ATTACKS

# For each group: its members, its non-members, its shifted rows, and its usual margin.
GROUPS = [(3000, 2000, 0, 5.0), (300, 50, 250, 2.0), (100, 20, 900, -2.0), (30, 0, 0, 0.0)]


def model(leak):
    counts = np.array([x[:3] for x in GROUPS])
    group, role = (np.repeat(x.ravel(), counts.ravel()) for x in np.indices(counts.shape))
    usual = np.array([x[3] for x in GROUPS])[group]
    margin = np.random.default_rng(0).normal(usual + leak * (role == 0))
    label = np.zeros(len(group), int)
    outputs = Outputs(role == 0, label, np.c_[margin, label], label)
    return rare_rows(outputs, rare_groups(group == np.arange(len(GROUPS))[:, None], role < 2))


def test_shifted_rows_are_non_members_but_do_not_make_a_group_common():
    rare = model(0)
    assert set(rare.groups) == {1, 2}
    assert (rare.member.sum(), (~rare.member).sum()) == (400, 1220)


@pytest.mark.parametrize("leak", [0, 1, 20])
def test_the_auroc_is_the_mean_of_those_within_the_groups(leak):
    rare = model(leak)
    margin, member = rare.logits[:, 0], rare.member
    within = [roc_auc_score(member[rare.groups == g], margin[rare.groups == g]) for g in (1, 2)]
    found = run_attacks(View(rare, PAPER_SETTINGS), [ATTACKS["log_loss"]])["log_loss"]
    assert found.auroc == pytest.approx(np.average(within, weights=[300, 100]), abs=0.002)
    assert found.shuffled_auroc == pytest.approx(0.5, abs=0.05)
    if not leak:  # pooled, the groups' shares alone would look like a leak
        assert found.auroc < 0.55 < 0.7 < roc_auc_score(member, margin)


def test_data_with_even_groups_has_no_rare_rows():
    rows = np.arange(200)
    outputs = Outputs(rows < 100, rows % 2, np.zeros((200, 2)), rows % 2)
    assert rare_rows(outputs, rare_groups(rows % 2 == np.arange(2)[:, None], rows >= 0)) is None
