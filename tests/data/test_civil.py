"""Generated files, with the columns of WILDS's all_data_with_identities.csv."""

import datasets
import numpy as np
import pandas as pd
import pytest
from helpers import build, settings

from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph

OTHERS = """id comment_text split created_date publication_id parent_id article_id rating funny wow
sad likes disagree toxicity severe_toxicity obscene sexual_explicit identity_attack insult threat"""
IDENTITIES = """male female transgender other_gender heterosexual homosexual_gay_or_lesbian bisexual
other_sexual_orientation christian jewish muslim hindu buddhist atheist other_religion black white
asian latino other_race_or_ethnicity physical_disability intellectual_or_learning_disability
psychiatric_or_mental_illness other_disability"""
ADDED = """identity_annotator_count toxicity_annotator_count LGBTQ other_religions asian_latino_etc
disability_any identity_any num_identities more_than_one_identity na_gender na_orientation
na_religion na_race na_disability"""
LGBTQ = ["homosexual_gay_or_lesbian", "bisexual", "other_sexual_orientation"]
LGBTQ += ["transgender", "other_gender"]
RELIGIONS = ["jewish", "hindu", "buddhist", "atheist", "other_religion"]


@pytest.fixture
def wilds():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(0, index=range(200), columns=f"{OTHERS} {IDENTITIES} {ADDED}".split())
    for name in ("toxicity", *IDENTITIES.split()):
        frame[name] = rng.choice([0, 0.4999, 0.5, 1], 200, p=[0.7, 0.1, 0.1, 0.1])
    frame["LGBTQ"] = (frame[LGBTQ] >= 0.5).any(axis=1).astype(int)
    frame["other_religions"] = (frame[RELIGIONS] >= 0.5).any(axis=1).astype(int)
    return frame.assign(
        comment_text=[f'Comment {i},\n\n"quoted"' for i in range(200)],
        split=rng.choice(["train", "val", "test"], 200),
        parent_id=None,
        more_than_one_identity=False,
    )


def prepared(tmp_path, frame=None, name="all_data_with_identities.csv"):
    local = {}
    if frame is not None:
        (tmp_path / "civil_comments").mkdir(exist_ok=True)
        frame.to_csv(tmp_path / "civil_comments" / name)  # with its nameless index, as WILDS's is
        local = {"data_dir": tmp_path}
    chosen = settings(scale="paper", results=tmp_path / "results", **local)
    folder = build(Graph(chosen).data("civil_comments"), chosen)
    rows, attributes = (pd.read_parquet(folder / f"{n}.parquet") for n in ("rows", "attributes"))
    return rows.join(attributes.notna(), on="id").set_index("text")


def test_both_sets_of_identities_and_the_published_splits(tmp_path, wilds, monkeypatch):
    rows = prepared(tmp_path, wilds)
    found = rows.loc[wilds["comment_text"]]
    assert list(found["label"]) == list(wilds["toxicity"] >= 0.5)
    assert list(found["role"] == "nonmember") == list(wilds["split"] == "test")
    assert list(found["role"] == "train") == list(wilds["split"] == "train")
    for family in ("paper", "wilds"):
        own = found.filter(like=f"{family}/")
        assert len(own.columns) == 8
        for name in own:
            assert list(own[name]) == list(wilds[name.partition("/")[2]] >= 0.5)
    assert {"paper/jewish", "wilds/LGBTQ"} < set(found.columns)

    hub = {"train": datasets.Dataset.from_pandas(wilds)}
    monkeypatch.setattr(datasets, "load_dataset", lambda *arguments, **options: hub)
    pd.testing.assert_frame_equal(prepared(tmp_path), rows)


def test_coarse_attributes_where_unknown_is_not_present(tmp_path):
    frame = pd.DataFrame({"text": [f"text {i}" for i in range(99)], "label": np.arange(99) % 2})
    frame = frame.assign(gender=[1, 0, None] * 33, race=None, religion=1)
    rows = prepared(tmp_path, frame, "train.csv")
    assert list(rows.filter(like="coarse/").sum()) == [33, 0, 99]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda f: f.drop(columns="male"), "no complete set of identity columns"),
        (lambda f: f.assign(split="dev"), "split is 'dev'"),
        (lambda f: f.assign(toxicity=None), "toxicity is empty"),
        (lambda f: f.assign(white=7), "white is '7'"),
    ],
)
def test_another_layout_is_refused(tmp_path, wilds, change, expected):
    with pytest.raises(UserError, match=expected):
        prepared(tmp_path, change(wilds))
