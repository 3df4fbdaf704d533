from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genvsdisc.data.roles import assign_roles, member_ids
from genvsdisc.errors import UserError
from genvsdisc.store.specs.data import Roles

SIZES = Roles(seed=0, nonmember=50, validation=40, population=30, tokenizer=20)


def published(*held_out):
    return ["train"] * 1000 + [name for name in held_out for _ in range(120)]


@pytest.mark.parametrize(
    ("held_out", "expected"),
    [
        (("validation", "test"), {"nonmember": ("test", 120), "validation": ("validation", 90),
                                  "population": ("validation", 30), "train": ("train", 980)}),
        (("test",), {"nonmember": ("test", 90), "validation": ("train", 40),
                     "population": ("test", 30), "train": ("train", 940)}),
        (("validation",), {"nonmember": ("validation", 90), "validation": ("train", 40),
                           "population": ("validation", 30), "train": ("train", 940)}),
        ((), {"nonmember": ("train", 50), "validation": ("train", 40),
              "population": ("train", 30), "train": ("train", 860)}),
    ],
)  # fmt: skip
def test_each_role_comes_from_its_split(held_out, expected):
    splits = published(*held_out)
    roles = assign_roles([str(i) for i in range(len(splits))], splits, SIZES)
    counts = Counter(zip(roles, splits, strict=True))
    found = {role: (split, count) for (role, split), count in counts.items()}
    assert found == expected | {"tokenizer": ("train", 20)}


@given(st.integers(0, 1000), st.sampled_from([(), ("test",), ("validation", "test")]))
def test_every_text_has_exactly_one_role(seed, held_out):
    splits = published(*held_out)
    texts = np.random.default_rng(seed).integers(1500, size=len(splits)).astype(str)
    roles = assign_roles(list(texts), splits, SIZES)
    assert sorted(texts[roles != "duplicate"]) == sorted(set(texts))


def test_subsets_are_nested_shuffled_and_seeded():
    roles = assign_roles([str(i) for i in range(1000)], published(), SIZES)
    small, large, full = (member_ids(roles, n, seed=3) for n in (100, 400, "full"))
    assert list(small) == list(large[:100]) == list(full[:100])
    assert set(full) == set(np.flatnonzero(roles == "train"))
    assert 400 < small.mean() < 600  # not the head of the file
    assert set(small) != set(member_ids(roles, 100, seed=4))


def test_too_few_rows_are_refused():
    with pytest.raises(UserError, match="Give more rows"):
        assign_roles([str(i) for i in range(30)], ["train"] * 30, SIZES)
    with pytest.raises(UserError, match="n_train=11 is more than the 10 rows"):
        member_ids(np.array(["train"] * 10), 11, 0)


def test_a_cap_cuts_a_published_split_and_moves_no_other_row():
    splits = ["train"] * 400 + ["validation"] * 100 + ["test"] * 100
    texts, sizes = list(map(str, range(600))), {"nonmember": 50, "validation": 50, "population": 9}
    whole = assign_roles(texts, splits, Roles(seed=0, tokenizer=0, **sizes))
    caps = {"max_nonmembers": 30, "max_validation": 20}
    capped = assign_roles(texts, splits, Roles(seed=0, tokenizer=0, **sizes, **caps))
    assert (Counter(capped)["nonmember"], Counter(capped)["validation"]) == (30, 20)
    assert set(capped[capped != whole]) == {"unused"}
    assert np.ptp(np.flatnonzero(capped == "nonmember")) > 60  # a sample, not the file's head
