"""An export can be handed over: it has no rare term, and its probabilities are calibrated."""

import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import build, settings
from hypothesis import given
from hypothesis import strategies as st

from genvsdisc import api
from genvsdisc.audit.export import export
from genvsdisc.audit.plan import audit_node
from genvsdisc.classifiers import heads
from genvsdisc.classifiers.linear import Model as Linear
from genvsdisc.cli import main
from genvsdisc.data.generated import generate
from genvsdisc.data.tokens import fit_bpe, without_rare_terms
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.folders import Store


def noisy(name, rows):
    """A quarter of the labels are drawn at random, so that no model can be sure."""
    frame, rng = generate(name, 3, rows).drop_duplicates("text"), np.random.default_rng(0)
    drawn = np.where(
        rng.random(len(frame)) < 0.25, rng.integers(3, size=len(frame)), frame["label"]
    )
    return frame.assign(label=np.array(["+", "-", "=Sci/Tech"])[drawn])


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("exports"), noisy("own", 1200)
    frame["text"] += [f" qz{row}x qz{row}x qz{row}x" for row in range(len(frame))]
    frame.to_csv(folder / "a.csv", index=False)
    chosen = settings(
        results=folder / "results",
        own_datasets={"mine": {"path": folder / "a.csv"}},
        paradigms="ar,diff",
        roles={"validation": 150},
        tokenizers={"bert": 2048, "gpt2": 2048},
        max_length=64,
        training={"ar": {"epochs": 5}, "diff": {"epochs": 1}},
    )
    audit = json.loads((build(audit_node(Graph(chosen)), chosen) / "audit.json").read_text())
    for name in audit["stored"]:
        export(audit, name, Store(chosen.results), folder / name, private=True)
    return folder


@pytest.mark.parametrize("name", ["tfidf", "naive_bayes", "ar", "diff"])
def test_an_export_has_no_rare_term_is_calibrated_and_predicts_its_likeliest_class(exports, name):
    texts = pd.read_csv(exports / "a.csv")["text"]
    if name in ("ar", "diff"):
        merges = json.loads((exports / name / "tokenizer.json").read_text())["model"]["merges"]
        terms = ["".join(pair).replace("Ġ", " ") for pair in merges]
    else:
        terms = json.loads((exports / name / "words.json").read_text())["words"]
    assert min((" " + texts).str.contains(term, regex=False).sum() for term in terms) >= 5
    assert "only asks the model" in (exports / name / "README.md").read_text()

    fresh, model = noisy("own", 2000)[1200:], api.load(exports / name)
    fresh = fresh.assign(text=fresh["text"] + " qz9999x qz9999x qz9999x")
    shares, predictions = model.predict_proba(fresh["text"]), model.predict(fresh["text"])
    assert predictions == [model.labels[k] for k in shares.argmax(1)]
    assert shares.max(1).mean() == pytest.approx((fresh["label"] == predictions).mean(), abs=0.09)


def test_predictions_go_on_to_groups_and_attack_with_their_classes_intact(
    exports, tmp_path, capsys
):
    rows = noisy("own", 300).assign(region="north")
    rows[["text"]].to_csv(tmp_path / "new.csv", index=False)
    assert main(["predict", str(exports / "tfidf"), str(tmp_path / "new.csv")]) == 0
    (tmp_path / "b.csv").write_text(capsys.readouterr().out)
    answers = pd.read_csv(tmp_path / "b.csv").assign(label=list(rows["label"]), region="north")
    answers.assign(member=answers.index % 2).to_csv(tmp_path / "b.csv", index=False)
    right = (rows["label"] == api.load(exports / "tfidf").predict(rows["text"])).mean()
    assert main(["groups", str(tmp_path / "b.csv"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["accuracy"], {g["attribute"] for g in found["groups"]}) == (right, {"region"})
    assert main(["attack", str(tmp_path / "b.csv"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n_members"] == len(answers) // 2


TEXTS = st.lists(st.text("ab é字", min_size=1, max_size=12), min_size=1, max_size=30)


@given(TEXTS)
def test_a_tokenizer_without_rare_terms_still_encodes_every_text_whole(texts):
    whole = fit_bpe(texts, 400)
    pruned = without_rare_terms(whole, texts)
    for text in texts:
        assert "".join(pruned.encode(text).tokens) == "".join(whole.encode(text).tokens)
    assert sorted(pruned.get_vocab().values()) == list(range(pruned.get_vocab_size()))


def tfidf(texts):
    """The texts' classes alternate."""
    model = Linear.for_texts(texts, ["a", "b"], counts=False)
    labels = heads.Labels(np.arange(len(texts)) % 2, 2)
    model.weights |= heads.regression(model.features(texts), labels, 10)
    return model


def test_a_row_counts_once_however_it_is_spaced_and_no_common_word_is_no_crash():
    texts = [f"pin{' ' * n}4711" for n in range(1, 9)] + ["a", "b"]
    model = tfidf(texts)
    assert (model.words, len(model.predict(["pin"]))) == ([""], 1)


@pytest.mark.parametrize("trained", ["NFC", "NFD"])
def test_accents_give_one_answer_however_they_are_encoded(trained):
    texts = [f"{word} {n}" for n in range(6) for word in ("très réussi", "raté")]
    model = tfidf([unicodedata.normalize(trained, x) for x in texts])
    both = model.predict_proba([unicodedata.normalize(form, "raté") for form in ("NFC", "NFD")])
    assert both[0, 1] == both[1, 1] > 0.7
