"""Group-balanced sampling: each draw picks a group at random, and then a row of that group."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from genvsdisc.data.rows import Ints, Row, by_group
from genvsdisc.training import method


def draw(groups: Sequence[Ints], size: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """A batch of rows, and the group for which each was drawn. `groups` lists each one's rows."""
    drawn = rng.integers(len(groups), size=size)
    return np.array([groups[g][rng.integers(len(groups[g]))] for g in drawn]), drawn


class Method(method.Method):
    @cached_property
    def groups(self) -> list[Ints]:
        return by_group(self.members)

    def draw(self, step: int) -> tuple[list[Row], Ints]:
        rows, groups = draw(self.groups, self.recipe.batch_size, self.stream(method.ORDER, step))
        return [self.members[index] for index in rows], groups

    def batch(self, step: int) -> Sequence[Row]:
        return self.draw(step)[0]
