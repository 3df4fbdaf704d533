"""Which rows may be trained on, and which are held out for what.

Every row has one role, and roles do not depend on a model's seed. No text appears in two roles,
except in a private audit.
To carve a role is to take its rows out of the training split.

| role         | taken from                                                        |
|--------------|-------------------------------------------------------------------|
| `nonmember`  | the test split; else the validation split; else carved from train |
| `validation` | the validation split if there is also a test split; else carved   |
| `population` | the held-out side: the validation split if it is spare, else      |
|              | the non-members' split; else carved                               |
| `tokenizer`  | carved from train                                                 |
| `train`      | the rest of train: the pool of members                            |
| `unused`     | the held-out rows beyond `max_nonmembers` and `max_validation`    |
| `shifted`    | unused rows and then train, for groups that have few non-members  |
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from genvsdisc.data.rows import Bools, Ints
from genvsdisc.errors import UserError
from genvsdisc.store.specs.base import TrainingSize
from genvsdisc.store.specs.data import Roles

CARVED_SHARE = 0.125  # each carved role takes at most this share of the training split
LENT_SHARE = 1 / 3  # the population takes at most this share of a held-out split
MIN_ROWS = 8


def assign_roles(
    texts: Sequence[str], splits: Sequence[str], sizes: Roles, *, keep_repeats: bool = False
) -> NDArray[np.str_]:
    """Returns each row's role. A text seen in an earlier row gets the role `duplicate`.

    That lets one row move many others to another role, which no epsilon covers. So with
    `keep_repeats`, roles follow from positions alone. Only non-members are then checked for
    repeats, since no model depends on those.
    """
    first: dict[str | int, int] = {}
    for index, text in enumerate(texts):
        first.setdefault(index if keep_repeats else text, index)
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
    for role, limit in (("nonmember", sizes.max_nonmembers), ("validation", sizes.max_validation)):
        if limit and len(parts[role]) > limit:
            parts["unused"] = np.append(parts[role][limit:], parts.get("unused", order[:0]))
            parts[role] = parts[role][:limit]
    if keep_repeats:
        used = {texts[row] for role, rows in parts.items() if role != "nonmember" for row in rows}
        unseen = {texts[row]: row for row in parts["nonmember"] if texts[row] not in used}
        parts["nonmember"] = np.fromiter(unseen.values(), np.int64)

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


def with_groups_held_out(
    roles: NDArray[np.str_], cells: Ints, sizes: Roles
) -> tuple[NDArray[np.str_], Bools]:
    """Holds out more rows, as `shifted`, until each cell has `per_group`. `cells` is (N, A): each
    row's cell for each attribute, or -1.

    To pick them out of the training rows would make the rare cells rarer there. So a random part of
    those, at most half, is given up whole, and the rest keeps its distribution.

    Also returns where, (N, A), such a row is in a cell that was full already. It must not count
    there, or that cell would get too many rows that are in a rare one as well.
    """
    roles, order = roles.copy(), np.random.default_rng([sizes.seed, 1]).permutation(len(roles))
    unused, train = (order[roles[order] == role] for role in ("unused", "train"))
    spare = np.append(unused, train[: len(train) // 2])
    held, available = (Counter(cells[rows].ravel()) for rows in (roles == "nonmember", spare))
    wanted = +Counter(
        {c: min(sizes.per_group - held[c], n) for c, n in available.items() if c >= 0}
    )
    surplus = np.zeros(cells.shape, dtype=bool)
    for row in spare:
        if not wanted:
            break
        counts = np.array([cell in wanted for cell in cells[row]])
        roles[row] = "shifted" if counts.any() else "unused"
        surplus[row] = ~counts
        wanted -= Counter(cells[row, counts])
    return roles, surplus


def member_ids(
    roles: NDArray[np.str_], n_train: TrainingSize, seed: int, *, with_validation: bool = False
) -> Ints:
    """The rows that a model trains on, which are the same for every paradigm.

    They are a prefix of one shuffle of the pool, so a larger training set contains a smaller one.
    A model that is cross-validated needs no rows set aside, so its pool is `with_validation`.
    """
    pool = np.flatnonzero(np.isin(roles, ["train", "validation"] if with_validation else ["train"]))
    if n_train != "full" and n_train > len(pool):
        raise UserError(
            f"n_train={n_train} is more than the {len(pool)} rows that this data set has for "
            "training. Ask for fewer, or for n_train=full."
        )
    shuffled = np.random.default_rng(seed).permutation(pool)
    return shuffled if n_train == "full" else shuffled[:n_train]


def reference_ids(roles: NDArray[np.str_], members: Ints, seed: int, index: int) -> Ints:
    """The training rows of a reference model: as many as the target's `members`.

    The audited rows are members and non-members in equal numbers. Models 2k and 2k + 1 divide them
    at random, so each row is in exactly half of the models. Any other members are in every model.
    """
    outside = np.random.default_rng([seed, 0]).permutation(np.flatnonzero(roles == "nonmember"))
    count = min(len(members), len(outside))
    audited = np.concatenate([members[:count], outside[:count]])
    half = np.random.default_rng([seed, 1 + index // 2]).permutation(audited)[index % 2 :: 2]
    return np.concatenate([half, members[count:]])
