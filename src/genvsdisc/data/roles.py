"""Which rows may be trained on, and which are held out for what.

Roles are disjoint, also by exact text, and do not depend on a model's seed.

| role         | taken from                                                        |
|--------------|-------------------------------------------------------------------|
| `nonmember`  | the test split; else the validation split; else carved from train |
| `validation` | the validation split if there is also a test split; else carved   |
| `population` | the held-out side: the validation split if it is spare, else      |
|              | the non-members' split; else carved                               |
| `tokenizer`  | carved from train                                                 |
| `train`      | the rest of train: the pool of members                            |
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from genvsdisc.data.rows import Ints
from genvsdisc.errors import UserError
from genvsdisc.store.specs.base import TrainingSize
from genvsdisc.store.specs.data import Roles

CARVED_SHARE = 0.125  # of train, at most, for each carved role
LENT_SHARE = 1 / 3  # of a held-out split, at most, for the population
MIN_ROWS = 8


def assign_roles(texts: Sequence[str], splits: Sequence[str], sizes: Roles) -> NDArray[np.str_]:
    """A role for each row. A text seen in an earlier row gets the role `duplicate`."""
    first: dict[str, int] = {}
    for index, text in enumerate(texts):
        first.setdefault(text, index)
    # Files are often sorted by label or date, so every part is taken from a shuffle.
    order = np.random.default_rng(sizes.seed).permutation(np.fromiter(first.values(), np.int64))
    split = np.asarray(splits)[order]
    parts = {"train": order[split == "train"]}
    most = int(CARVED_SHARE * len(parts["train"]))

    def move(donor: str, role: str, count: int) -> None:
        parts[role], parts[donor] = parts[donor][:count], parts[donor][count:]

    published = [name for name in ("test", "validation") if name in splits]
    for role, name in zip(("nonmember", "validation"), published, strict=False):
        parts[role] = order[split == name]
    if published:
        donor = list(parts)[-1]
        move(donor, "population", min(sizes.population, int(LENT_SHARE * len(parts[donor]))))
    for role in ("nonmember", "validation", "population", "tokenizer"):
        if role not in parts:
            move("train", role, min(getattr(sizes, role), most))

    for role in ("train", "validation", "nonmember"):
        if len(parts[role]) < MIN_ROWS:
            raise UserError(
                f"Only {len(parts[role])} distinct rows are left for the role '{role}', and "
                f"{MIN_ROWS} are needed. Give more rows, or check the sizes under `roles`."
            )
    roles = np.full(len(texts), "duplicate", dtype="U10")
    for role, rows in parts.items():
        roles[rows] = role
    return roles


def member_ids(roles: NDArray[np.str_], n_train: TrainingSize, seed: int) -> Ints:
    """A prefix of one shuffle of the pool: nested over sizes, the same for every paradigm."""
    pool = np.flatnonzero(roles == "train")
    if n_train != "full" and n_train > len(pool):
        raise UserError(
            f"n_train={n_train} is more than the {len(pool)} rows that this data set has for "
            "training. Ask for fewer, or for n_train=full."
        )
    return np.random.default_rng(seed).permutation(pool)[: None if n_train == "full" else n_train]


def reference_ids(roles: NDArray[np.str_], members: Ints, seed: int, index: int) -> Ints:
    """The training rows of a reference model: as many as the target's `members`.

    The audited rows are equally many members and non-members. Models 2k and 2k + 1 share them out
    at random, so each is in exactly half of the models. Any other members are in all of them.
    """
    outside = np.random.default_rng([seed, 0]).permutation(np.flatnonzero(roles == "nonmember"))
    count = min(len(members), len(outside))
    audited = np.concatenate([members[:count], outside[:count]])
    half = np.random.default_rng([seed, 1 + index // 2]).permutation(audited)[index % 2 :: 2]
    return np.concatenate([half, members[count:]])
