"""Training and extraction through the store, in this process."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import build, cell, first_release, settings

from genvsdisc.data import tokens
from genvsdisc.data.generated import generate
from genvsdisc.errors import UserError
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.pipeline.planning.graph import Graph

PINNED = {
    "disc": [0.0876, -0.0647],
    "ar": [-66.7903, -67.5263],
    "par": [0.6247, 0.0967],
    "mlm": [0.4065, -0.1258],
    "diff": [-63.6133, -63.6102],
}


def logits_of(paradigm, tmp_path, **overrides):
    chosen = settings(results=tmp_path / "results", **overrides)
    node = Graph(chosen).logits(cell(paradigm=paradigm))
    folder = build(node, chosen)
    corpus = tokens.load(chosen.results / node.upstream["tokens"].folder)
    return pd.read_parquet(folder / f"{paradigm}.parquet"), corpus, folder


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_seeded_results_are_pinned(paradigm, tmp_path):
    """If this fails on purpose, raise the paradigm's or the stage's version, then pin again."""
    first = first_release()["training"]["all"] | {"dropout": 0}
    logits, _, _ = logits_of(paradigm, tmp_path, training={"all": first})
    assert list(logits.loc[0, ["logit_0", "logit_4"]]) == pytest.approx(PINNED[paradigm], abs=2e-3)


def test_the_diffusion_transformers_results_are_pinned(tmp_path):
    logits, _, _ = logits_of("diff", tmp_path, training={"all": {"dropout": 0}})
    assert list(logits.loc[0, ["logit_0", "logit_4"]]) == pytest.approx([-62.892] * 2, abs=2e-3)


def test_members_nonmembers_and_population_are_scored_and_nothing_else(tmp_path):
    logits, corpus, folder = logits_of("ar", tmp_path)
    other, _, _ = logits_of("mlm", tmp_path)
    pd.testing.assert_frame_equal(logits[["id", "member"]], other[["id", "member"]])
    members = np.load(next(tmp_path.glob("results/train/*-ar-*/members.npy")))
    assert sorted(members) == list(logits.loc[logits["member"], "id"])
    assert set(corpus.roles[members]) == {"train"}
    outside = logits.loc[~logits["member"], "id"]
    assert list(outside) == [row.id for row in corpus.role("nonmember")]
    population = pd.read_parquet(folder / "ar.population.parquet")
    assert list(population["id"]) == [row.id for row in corpus.role("population")]


@pytest.mark.parametrize("paradigm", PARADIGMS)
def test_long_and_empty_texts_and_a_class_absent_from_the_subset(paradigm, tmp_path):
    (tmp_path / "sst5").mkdir()
    generate("train", 4, 200).to_csv(tmp_path / "sst5/train.csv", index=False)
    odd = pd.DataFrame({"text": ["", "ba " * 5000, "ba " * 6000 + "ko"], "label": [0, 1, 4]})
    pd.concat([odd, generate("test", 4, 20)]).to_csv(tmp_path / "sst5/test.csv", index=False)
    logits, corpus, _ = logits_of(paradigm, tmp_path, data_dir=tmp_path, roles={"population": 0})
    assert (~logits["member"]).sum() == 23
    assert [len(corpus.all_rows[i].tokens) for i in (200, 201, 202)] == [0, 29, 29]
    values = logits.set_index("id").filter(like="logit_")
    assert values.shape[1] == 5
    assert values.loc[201].nunique() == 5  # the label has survived the cut


def test_a_model_is_never_scored_on_rows_that_changed_under_its_key(tmp_path, monkeypatch):
    chosen = settings(results=tmp_path)
    node = Graph(chosen).logits(cell())
    build(node.upstream["model"], chosen)
    for stage in ("prepare", "tokenize"):
        shutil.rmtree(tmp_path / stage)
    monkeypatch.setattr("genvsdisc.data.sources.generate", lambda _, *rest: generate("new", *rest))
    with pytest.raises(UserError, match="trained on other rows"):
        build(node, chosen)
