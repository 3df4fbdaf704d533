"""Groups for training, and holding out enough of each."""

import numpy as np
import pandas as pd
import pytest
from helpers import build, cell, settings
from hypothesis import given
from hypothesis import strategies as st

from genvsdisc.data.attributes import presence
from genvsdisc.data.roles import with_groups_held_out
from genvsdisc.data.training_groups import TrainingGroups
from genvsdisc.errors import Unavailable, UserError
from genvsdisc.papers.registry import ARTEFACTS
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.training.loop import worst_group

IDENTITIES = ARTEFACTS["tables/shortcut/identities"]


def test_identities_add_to_the_number_of_groups():
    columns = {"a": presence(np.array([1, 1, 0, 0])), "b": presence(np.array([1, 0, 0.5, 0]))}
    groups = TrainingGroups.of(columns, 4)
    assert groups.values == [(1, 2), (1,), (2,), (0,)]
    assert groups.names == {0: "other", 1: "a", 2: "b"}


def test_exactly_the_given_share_of_groups_is_wrong():
    right = TrainingGroups.of({"style": list("ab") * 50}, 100)
    wrong = right.mislabelled(0.2, np.random.default_rng(0))
    assert sum(a != b for a, b in zip(right.values, wrong.values, strict=True)) == 20


def held_out(roles, has, per_group):
    """The roles, and where each row counts. `has` is (N, A), and each column is one cell."""
    sizes = settings().roles.model_copy(update={"per_group": per_group})
    cells = np.where(has, np.arange(has.shape[1]), -1)
    found, surplus = with_groups_held_out(np.array(roles, dtype="U10"), cells, sizes)
    return found, has & ~surplus & np.isin(found, ["nonmember", "shifted"])[:, None]


@given(st.integers(0, 999), st.integers(1, 40))
def test_each_group_gets_its_rows_or_all_that_can_be_spared(seed, per_group):
    rng = np.random.default_rng(seed)
    roles = rng.choice(["train", "nonmember", "validation", "unused"], 400, p=[0.6, 0.2, 0.1, 0.1])
    has = rng.random((400, 3)) < [0.05, 0.2, 0.6]
    found, counted = held_out(roles, has, per_group)
    kept = np.isin(roles, ["nonmember", "validation"])
    assert (found[kept] == roles[kept]).all()
    assert (found == "train").sum() >= (roles == "train").sum() / 2
    assert ((counted.sum(0) >= per_group) | ~has[found == "unused"].any(0)).all()


def test_neither_the_training_rows_nor_a_common_group_change_their_share_of_a_rare_one():
    rng = np.random.default_rng(0)
    rare = rng.random(20_000) < 0.02
    common = rng.random(20_000) < np.where(rare, 0.6, 0.15)  # 7.5% of it is rare too
    found, counted = held_out(["train"] * 20_000, np.column_stack([rare, common]), 150)
    assert list(counted.sum(0)) == [150, 150]
    assert rare[found == "train"].mean() == pytest.approx(0.02, abs=0.003)  # and not 0.0125
    assert rare[counted[:, 1]].mean() == pytest.approx(0.075, abs=0.05)  # and not 0.4


def test_a_group_of_one_row_does_not_decide_which_checkpoint_is_kept():
    groups = [np.array([0]), np.arange(1, 41)]
    poor, good = np.arange(41) > 20, np.arange(41) > 4
    assert worst_group(poor, groups) < 0.5 < 0.8 < worst_group(good, groups)
    assert worst_group(good, groups[1:]) == 36 / 40


def test_a_file_with_identities_needs_only_configuration(tmp_path):
    rng = np.random.default_rng(0)
    label, old, rural = rng.random((3, 900)) < [[0.5], [0.4], [0.1]]
    texts = [f"{'up' if y else 'down'} {index}" for index, y in enumerate(label)]
    columns = {"text": texts, "label": np.where(label, "hot", "cold"), "Rural": rural * 0.7}
    frame = pd.DataFrame(columns | {"old": np.where(old, "yes", "no")})
    frame.to_csv(tmp_path / "own.csv", index=False)
    own = {"own": {"path": tmp_path / "own.csv", "identities": ["old", "Rural"]}}
    chosen = settings(results=tmp_path, own_datasets=own, datasets="own", paradigms="disc,ar")
    folder = build(IDENTITIES.node(Graph(chosen)), chosen)
    counts = pd.read_csv(folder / "identities.csv").set_index("paradigm")
    assert list(counts.loc["ar", "count"]) == list(counts.loc["disc", "count"])
    assert len(counts) == 2 * 2 * 2
    assert (counts["count"] >= 8).all()
    assert counts["tuned_worst_group"].between(0, 1).all()
    assert "rural, hot" in (folder / "identities.md").read_text()
    assert "own stands in for CivilComments" in (folder / "identities.md").read_text()


def test_a_remedy_is_keyed_by_the_groups_and_not_by_the_ids(tmp_path):
    def key(name, **columns):
        rows = {"text": [f"text {index}" for index in range(200)], "label": ["a", "b"] * 100}
        pd.DataFrame(rows | columns).to_csv(tmp_path / name, index=False)
        chosen = settings(own_datasets={"own": {"path": tmp_path / name, "groups": "age"}})
        return Graph(chosen).model(cell(dataset="own", recipe="balanced")).key

    ages, ids = list("xxyy") * 50, [f"row{index}" for index in range(200)]
    assert key("a.csv", age=ages) == key("b.csv", age=ages, id=ids) != key("c.csv", age=ages[::-1])


def test_data_with_no_identities_or_no_copy_is_refused():
    with pytest.raises(Unavailable, match="It needs groups"):
        IDENTITIES.node(Graph(settings(datasets="sst2")))
    with pytest.raises(UserError, match="HateXplain needs a local copy"):
        IDENTITIES.node(Graph(settings(scale="quick")))


def test_at_paper_scale_civil_comments_shares_its_models_with_table_4():
    graph = Graph(settings(scale="paper", sizes="pretrained"))
    ours, table4 = (x.node(graph) for x in (IDENTITIES, ARTEFACTS["tables/shortcut/table4"]))
    assert ours.upstream["0"].key == table4.upstream["0"].key
