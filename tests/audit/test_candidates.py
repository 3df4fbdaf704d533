"""Which models an audit trains, on which rows, and what --group and --test change."""

import json

import numpy as np
import pandas as pd
import pytest
import tiny_models
import torch
from helpers import build, settings
from transformers import AutoModel, AutoTokenizer

from genvsdisc import api
from genvsdisc.audit.candidates import MINILM, MULTILINGUAL
from genvsdisc.audit.export import export
from genvsdisc.audit.plan import audit_node
from genvsdisc.cli import main
from genvsdisc.data.generated import generate
from genvsdisc.data.readers.labelled import read_labelled
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.folders import Store
from genvsdisc.store.keys import walk
from genvsdisc.store.specs.execution import OwnDataset

FIVE = ["tfidf", "naive_bayes", "frozen", "frozen_lda", "pretrained"]
ENGLISH, GERMAN = "the parcel came {} days late and was broken", "das Paket kam {} Tage zu spät an"


def planned(folder, sentence=ENGLISH, groups=(), **values):
    number = np.arange(200) % 199  # one text recurs
    frame = {"text": map(sentence.format, number), "label": number % 2, "region": number % 3}
    pd.DataFrame(frame).to_csv(folder / "a.csv", index=False)
    own = {"mine": {"path": folder / "a.csv", "groups": groups}}
    return audit_node(Graph(settings(scale="quick", results=folder, own_datasets=own, **values)))


def names(node):
    return [entry.name for entry in node.spec.entries]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setattr("genvsdisc.data.hub.download", lambda *names: tmp_path)


def test_the_paradigms_are_trained_only_when_named(tmp_path, hub):
    assert names(planned(tmp_path)) == FIVE
    assert names(planned(tmp_path, paradigms="ar")) == ["ar", *FIVE]
    assert "none was trained" in planned(tmp_path, sizes="small").spec.warnings[-1]
    assert names(planned(tmp_path, groups="region")) == FIVE + [f"{x}_for_groups" for x in FIVE]


def test_the_encoder_suits_the_language(tmp_path, hub):
    for sentence, encoder in (
        (ENGLISH, MINILM),
        (GERMAN, MULTILINGUAL),
        ("包裹晚了{}天", MULTILINGUAL),
    ):
        assert {entry.base for entry in planned(tmp_path, sentence).spec.entries} == {None, encoder}


def test_the_rows_are_embedded_once_whatever_the_groups_the_seed_and_the_epsilon(tmp_path, hub):
    options = [{}, {"groups": "region"}, {"seeds": 3}, {"audit": {"epsilon": 1}}]
    nodes = walk([planned(tmp_path, **values) for values in options])
    assert len({node.key for node in nodes if "embeddings" in node.name}) == 1


def with_shortcut(rows, agreement, seed):
    """A word gives away the region, which mostly agrees with the class. Other words are weaker."""
    rng = np.random.default_rng(seed)
    label = rng.integers(2, size=rows)
    region = np.where(rng.random(rows) < agreement, label, 1 - label)
    clues = np.where(rng.random((rows, 3)) < 0.72, label[:, None], 1 - label[:, None])
    texts = [
        f"{['ba', 'bo'][r]} {['da', 'do'][a]} {['ka', 'ko'][b]} {['la', 'lo'][c]} {seed}x{n}"
        for n, (r, (a, b, c)) in enumerate(zip(region, clues, strict=True))
    ]
    return pd.DataFrame({"text": texts, "label": label, "region": np.array(["EU", "US"])[region]})


def run(folder, own, **values):
    chosen = settings(results=folder / "results", own_datasets={"mine": own}, **values)
    built = build(audit_node(Graph(chosen)), chosen)
    return json.loads((built / "audit.json").read_text()), built, Store(chosen.results)


def test_groups_change_the_model_that_is_exported(tmp_path):
    rows = with_shortcut(1600, 0.9, 0)
    rows.loc[0, "label"], rows.loc[1, "region"] = 2, "Mars"  # neither may decide the choice
    rows.to_csv(tmp_path / "a.csv", index=False)
    fresh, worst = with_shortcut(2000, 0.5, 1), []
    for groups in ([], ["region"]):
        own = {"path": tmp_path / "a.csv", "groups": groups}
        audit, _, store = run(tmp_path, own, roles={"nonmember": 200})
        choice = audit["recommendation"]["paradigm"]
        export(audit, choice, store, tmp_path / choice, private=True)
        right = fresh["label"].astype(str) == api.load(tmp_path / choice).predict(fresh["text"])
        worst.append(right.groupby([fresh["label"], fresh["region"]]).mean().min())
    assert worst[0] < 0.45 < 0.65 < worst[1]
    assert audit["models"]["naive_bayes_for_groups"]["worst_group_accuracy"] > 0.65
    assert sum(x["count"] for x in audit["groups"] if x["paradigm"] == choice) == 1600
    reasons = " ".join(audit["recommendation"]["reasons"])
    assert "points of accuracy against" in reasons
    assert f"{audit['models'][choice]['rare_groups']['auroc']:.2f}" in reasons


@pytest.mark.slow
def test_a_frozen_head_reads_the_stock_encoders_mean_state_and_needs_no_store(tmp_path):
    tiny_models.saved(tmp_path / "encoder", "bert")
    frame = generate("own", 2, 200).drop_duplicates("text")
    frame.assign(region=np.arange(len(frame)) % 3).to_csv(tmp_path / "a.csv", index=False)
    own = {"path": tmp_path / "a.csv", "groups": ["region"]}
    audit, _, store = run(tmp_path, own, audit={"encoder": str(tmp_path / "encoder")})
    name, texts = "frozen_lda_for_groups", list(frame["text"][:30])
    expected = api.load(store.root / audit["stored"][name]["model"]).predict_proba(texts)
    export(audit, name, store, tmp_path / "model", private=True)
    store.root.rename(tmp_path / "gone")
    model = api.load(tmp_path / "model")
    np.testing.assert_allclose(model.predict_proba(texts), expected)
    judged = pd.DataFrame(audit["groups"]).groupby("paradigm")
    assert judged["count"].max()["pretrained"] < 20 <= judged["count"].min()["frozen"]
    assert (
        audit["models"]["pretrained"]["worst_group_accuracy"]
        == (  # on the same groups
            judged["accuracy"].min()["pretrained"]
        )
    )
    assert (tmp_path / "model/encoder").stat().st_mode & 0o777 == 0o700
    stock, tokenizer = (x.from_pretrained(tmp_path / "encoder") for x in (AutoModel, AutoTokenizer))
    with torch.no_grad():
        cut = {"return_tensors": "pt", "truncation": True, "max_length": model.max_length}
        means = torch.cat([stock(**tokenizer(text, **cut))[0].mean(1) for text in texts])
    np.testing.assert_allclose(model.features(texts), means / means.norm(dim=1)[:, None], atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("remedy", ["balanced", "weighted", "group_dro", "last_layer"])
def test_every_remedy_trains_with_the_users_groups(tmp_path, remedy):
    with_shortcut(300, 0.8, 0).to_csv(tmp_path / "a.csv", index=False)
    own = {"path": tmp_path / "a.csv", "groups": ["region"]}
    values = {"paradigms": "disc", "recipes": {"mine": {"disc": {remedy: True}}}, "recipe": "mine"}
    audit, _, store = run(tmp_path, own, **values)
    known = pd.read_parquet(store.root / audit["stored"]["disc"]["logits"] / "attributes.parquet")
    assert set(known["own/region"]) == {"EU", "US"}


def test_a_test_file_gives_the_held_out_rows_and_no_others(tmp_path):
    train, test = with_shortcut(300, 0.9, 0), with_shortcut(120, 0.5, 1)
    train.to_csv(tmp_path / "a.csv", index=False)
    saved = test.astype({"label": float}).assign(region=test["region"].str.lower())
    pd.concat([saved, train[:5]]).rename(columns=str.upper).to_excel(tmp_path / "b.xlsx")
    own = {"path": tmp_path / "a.csv", "test": tmp_path / "b.xlsx", "groups": ["region"]}
    audit, built, store = run(tmp_path, own, paradigms="disc")
    fates = pd.read_csv(built / "rows.csv", index_col="id")
    for name in ("disc", "tfidf"):
        assert list(fates.index[fates[name] == "held out"]) == [f"test:{n + 1}" for n in range(120)]
        assert audit["models"][name]["judged_rows"] == 120
    assert {group["value"] for group in audit["groups"]} == {"EU", "US"}
    assert any("5 texts of the test file are in both" in line for line in audit["warnings"])
    model = api.load(store.root / audit["stored"]["tfidf"]["model"])
    right = test["label"].astype(str) == model.predict(test["text"])
    assert audit["models"]["tfidf"]["accuracy"] == pytest.approx(right.mean())
    assert audit["models"]["tfidf"]["trained_rows"] == 300
    assert (
        audit["models"]["tfidf"]["rare_groups"]["members"]
        == ((train["region"] == "US") != train["label"]).sum()
    )


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda f: f.assign(label=f["label"] + 1), "has labels that .* lacks: 2"),
        (lambda f: f.drop(columns="region"), "b.csv has no column 'region'"),
        (lambda f: with_shortcut(300, 0.9, 0), "has 0 texts that are not in"),
    ],
)
def test_a_test_file_that_does_not_fit_is_refused(tmp_path, change, expected):
    with_shortcut(300, 0.9, 0).to_csv(tmp_path / "a.csv", index=False)
    change(with_shortcut(50, 0.5, 1)).to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(UserError, match=expected):
        read_labelled(OwnDataset(path=tmp_path / "a.csv", test=tmp_path / "b.csv", groups="region"))


def test_the_two_files_share_their_bands(tmp_path):
    with_shortcut(200, 0.9, 0).assign(age=np.arange(200) // 5).to_csv(tmp_path / "a.csv")
    with_shortcut(200, 0.9, 1).assign(age=40 + np.arange(200) // 5).to_csv(tmp_path / "b.csv")
    read = read_labelled(OwnDataset(path=tmp_path / "a.csv", test=tmp_path / "b.csv", groups="age"))
    expected = dict.fromkeys(["0 to 19", "20 to 39", "40 to 59", "60 to 79"], 100)
    assert read.groups["age"].value_counts().to_dict() == expected


def test_the_test_file_is_only_for_training_on_a_file(capsys):
    assert main(["audit", "--model=m", "--members=a", "--nonmembers=b", "--test=c"]) == 2
    assert "--test" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("agreement", "groups", "expected"),
    [(0.9, ["region"], None), (0.5, ["region"], "other shares"), (0.5, [], "is right on")],
)
def test_a_test_file_of_another_kind_is_not_taken_for_leakage(
    tmp_path, agreement, groups, expected
):
    with_shortcut(300, 0.9, 0).to_csv(tmp_path / "a.csv", index=False)
    with_shortcut(200, agreement, 1).to_csv(tmp_path / "b.csv", index=False)
    own = {"path": tmp_path / "a.csv", "test": tmp_path / "b.csv", "groups": groups}
    audit, _, _ = run(tmp_path, own)
    unlike = [line for line in audit["warnings"] if "is unlike the training file" in line]
    assert [expected in line for line in unlike] == [True] * bool(expected)
    assert not (expected and (audit["controls_pass"] or audit["models"]["tfidf"]["leak"]))
