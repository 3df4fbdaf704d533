"""The rows of the rare groups, as an attacker sees them who knows each row's group.

A test set has few rows of those groups. So the `shifted` rows, which no model is trained on either,
count as non-members too. That changes the groups' shares on one side, and a model's scores differ
by group, so each row is compared only with those of its own.
"""

from dataclasses import replace

import numpy as np

from genvsdisc.attacks.outputs import Outputs
from genvsdisc.data.rows import Bools, Ints

LEAST_ROWS = 10  # on each side


def rare_groups(groups: Bools, usual: Bools) -> Ints:
    """(N,): each row's rare group, or -1. `groups` is (G, N). A group is rare if it has under half
    of the mean number of the `usual` rows, which are distributed as in training. A row in several
    counts in the rarest."""
    sizes = (groups & usual).sum(1)
    own = np.full(len(usual), -1)
    for group in np.argsort(-sizes):
        if sizes[group] < sizes.mean() / 2:
            own[groups[group]] = group
    return own


def rare_rows(outputs: Outputs, own: Ints) -> Outputs | None:
    """`own` is from `rare_groups`."""
    on_both_sides = np.intersect1d(own[outputs.member], own[~outputs.member])
    rare = replace(outputs, groups=own).take(np.isin(own, on_both_sides) & (own >= 0))
    return rare if min(rare.member.sum(), (~rare.member).sum()) >= LEAST_ROWS else None
