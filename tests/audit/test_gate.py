"""What makes an audit one to act on: its gate, its comparison, its risks and its advice. The models
are Python objects."""

import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import settings
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tuned_models import MEMBERS, rows

from genvsdisc import api
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.users import Served, assess_outputs
from genvsdisc.cli import _parser, main
from genvsdisc.trained.advice import Case
from genvsdisc.trained.request import Request

NAMES = np.array(["spam", "Ham", "eggs"])


@pytest.fixture(autouse=True)
def _few_trees(monkeypatch, tmp_path):
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sides():
    frame = rows().assign(label=lambda f: NAMES[f["label"]], region=["EU", "US"] * MEMBERS)
    return frame[:MEMBERS], frame[MEMBERS:]


def fitted(members, head):
    words = CountVectorizer(ngram_range=(1, 2))
    return make_pipeline(words, head).fit(members["text"], members["label"])


def test_a_pipeline_and_its_function_give_the_same_audit(sides):
    model, frame = fitted(sides[0], LogisticRegression(C=100)), pd.concat(sides)
    found = api.audit(model, *sides, out="o", group="region")
    assert found == json.loads(Path("o/audit.json").read_text())
    p = model.predict_proba(frame["text"])
    own = p[range(len(frame)), np.searchsorted(model.classes_, frame["label"])]
    member = np.arange(len(frame)) < MEMBERS
    assert found["attacks"]["log_loss"]["auroc"] == pytest.approx(roc_auc_score(member, own))
    accuracy = model.score(sides[1]["text"], sides[1]["label"])
    assert found["attacks"]["correct"]["auroc"] == pytest.approx(1 - accuracy / 2)
    assert found["summary"] in Path("o/index.html").read_text()
    assert [x["value"] for x in found["breakdown"]] == ["Ham", "eggs", "spam", "EU", "US"]
    assert api.audit(model.predict_proba, *sides)["attacks"] == found["attacks"]
    in_words = api.attack(member, frame["label"], p)
    assert in_words["utility"] == found["utility"]
    named = pd.DataFrame(p, columns=model.classes_).iloc[:, ::-1]
    for given in (named, named.rename(columns=str.upper), named.add_prefix("prob_")):
        utility = api.attack(member, frame["label"], given)["utility"]
        assert utility == pytest.approx(found["utility"])
    assert "logits" in api.audit(fitted(sides[0], LinearSVC()), *sides)["leakage"]


@pytest.mark.parametrize("in_words", [True, False])
def test_a_setfit_models_columns_are_those_of_its_head(sides, in_words):
    codes = sides[0].assign(label=sides[0]["label"].map(list(NAMES).index))
    model = fitted(sides[0] if in_words else codes, LogisticRegression())
    like_setfit = SimpleNamespace(
        predict_proba=model.predict_proba, model_head=model[-1], labels=list(NAMES)
    )
    said = model.predict(sides[1]["text"])
    right = (said if in_words else NAMES[said]) == sides[1]["label"]
    assert api.audit(like_setfit, *sides)["utility"]["accuracy"] == pytest.approx(right.mean())


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (3, {}, "cannot be audited"),
        (lambda texts: np.ones((len(texts), 3)), {}, "no probabilities"),
        (lambda texts: np.full((len(texts), 2), 0.5), {}, "labels="),
        (lambda texts: ["spam"] * len(texts), {}, "no array of numbers"),
        (len, {"references": 2}, "need a model of transformers"),
        (len, {"max_auc": 1}, "Did you mean 'max_auroc'"),
        (len, {"max_tpr": 5}, "from 0 to 1"),
        (len, {"max_tpr": "0.1"}, "from 0 to 1"),
        (len, {"config": ["a=1"]}, "must map"),
        (len, {"against": "absent"}, "earlier"),
    ],
)
def test_what_cannot_be_audited_is_refused(sides, model, options, message):
    with pytest.raises(api.UserError, match=message):
        api.audit(model, *sides, **options)


def test_every_member_has_a_risk_and_a_copy_has_that_of_its_text(sides):
    members = pd.concat([sides[0], sides[0][:1]])
    found = api.audit(fitted(members, LogisticRegression()), members, sides[1], out="o")
    risks = pd.read_csv("o/risk.csv")
    assert list(risks) == ["id", "label", "risk"]
    assert risks["risk"].is_monotonic_decreasing
    by_id = risks.set_index("id").sort_index()
    assert list(by_id["label"]) == list(members["label"])
    assert by_id["risk"].iloc[0] == by_id["risk"].iloc[-1]
    assert (by_id["risk"][:-1] >= 0.99).sum() == found["leakage"][found["exposure"]]["found"]


def scores(path, shift, count=600, seed=0):
    """A member's margin is `shift` higher. Files of one `seed` share most of their noise."""
    rng = np.random.default_rng(0)
    member, label = np.arange(count) % 2, rng.integers(2, size=count)
    margin = rng.normal(2, 1, count) + shift * member
    margin += 0.1 * np.random.default_rng(seed + 1).normal(size=count)
    logits = {"logit_0": 0, "logit_1": np.where(label, margin, -margin)}
    pd.DataFrame({"member": member, "label": label} | logits).to_csv(path, index=False)
    return path


@pytest.fixture
def attack(capsys):
    def attack(*words):
        status = main(["attack", *words, "--json"])
        return status, json.loads(capsys.readouterr().out)

    return attack


def test_the_gate_fails_after_writing_and_passes_only_what_it_can_judge(attack):
    limits = ("--max-auroc", "0.6", "--max-tpr", "0.05")
    status, found = attack(scores("leaky.csv", 2), *limits, "--out", "o")
    assert (status, [x["passed"] for x in found["gate"]]) == (1, [False, False])
    assert found["gate"][0]["text"] in Path("o/index.html").read_text()
    assert attack(scores("tight.csv", 0, 2000), *limits)[0] == 0
    assert attack("leaky.csv", *limits, "--serves", "labels")[0] == 0
    status, found = attack(scores("few.csv", 0, 60), "--max-auroc", "0.65", "--max-tpr", "1")
    assert (status, [x["passed"] for x in found["gate"]]) == (1, [None, None])
    pd.read_csv("leaky.csv").eval("member = 1 - member").to_csv("reversed.csv", index=False)
    assert attack("reversed.csv", "--max-auroc", "1")[0] == 1


def test_the_worst_group_has_a_gate():
    frame = pd.DataFrame({"label": [0, 1] * 50, "prediction": [0, 1, 0, 0] * 25, "region": "EU"})
    frame.to_csv("many.csv", index=False)
    frame[:10].to_csv("few.csv", index=False)
    runs = [("many.csv", "0.5"), ("many.csv", "0.51"), ("few.csv", "0")]
    assert [main(["groups", file, "--min-worst-group", x]) for file, x in runs] == [0, 1, 1]


def test_a_paired_change_is_decided_where_the_two_intervals_overlap(attack, capsys):
    _, before = attack(scores("before.csv", 1), "--out", "o")
    _, now = attack(scores("now.csv", 0.8, seed=1), "--against", "o", "--out", "o")
    old, new = (x["leakage"][x["exposure"]] for x in (before, now))
    assert new["auroc_ci"][1] > old["auroc_ci"][0]
    change = now["change"]["auroc"]
    assert change["change"] == pytest.approx(new["auroc"] - old["auroc"])
    assert change["change_ci"][0] < -0.046 < change["change_ci"][1] < 0  # Φ(0.8/√2) - Φ(1/√2)
    pd.read_csv("now.csv")[::-1].to_csv("turned.csv", index=False)
    assert main(["attack", "turned.csv", "--against", "o"]) == 2
    assert "other rows" in capsys.readouterr().err


def test_dropped_rows_are_gone_with_their_copies_and_the_rest_still_pair(sides):
    members = pd.concat([sides[0], sides[0][:1]]).assign(note='=1+1,"é"')
    members.to_csv("in.csv", index=False, encoding="cp1252")
    Path("ids.csv").write_text("id\n1\n7\n")
    words = ["drop", "in.csv", "--rows", "ids.csv", "--encoding", "cp1252", "--out", "kept.csv"]
    assert [main(words), main(words)] == [0, 2]
    kept = pd.read_csv("kept.csv", encoding="cp1252")
    pd.testing.assert_frame_equal(kept, members.drop([0, 6]).reset_index(drop=True))
    model = fitted(members, LogisticRegression(C=100))
    before = api.audit(model, members, sides[1], out="o")["leakage"]["probabilities"]
    with pytest.raises(api.UserError, match="still trained on the 2 members"):
        api.audit(model, kept, sides[1], against="o")
    found = api.audit(fitted(kept, LogisticRegression(C=0.01)), kept, sides[1], against="o")
    assert found["change"]["members"] == MEMBERS - 2
    assert found["change"]["tpr"]["before"] == pytest.approx(before["tpr"])
    assert found["change"]["auroc"]["change_ci"][1] < 0


def test_dropping_from_json_lines_keeps_each_line_and_a_pairs_other_rows():
    turns = [{"role": "user", "content": "é\u2028"}]
    records = [{"text": "a", "other": b, "label": 0, "messages": turns} for b in "xyz"]
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    Path("in.jsonl").write_text("\r\n\r\n".join(lines), "utf-16")
    Path("ids.csv").write_text("id\n2\n")
    assert (
        main(["drop", "in.jsonl", "--rows", "ids.csv", "--pair", "other", "--out", "k.jsonl"]) == 0
    )
    assert Path("k.jsonl").read_text("utf-8") == f"{lines[0]}\n{lines[2]}\n"


def test_advice_names_checkpoints_across_the_run_and_none_for_a_model_that_lacks_a_class():
    def advised(right_of_second_class):
        rng = np.random.default_rng(0)
        member, label = np.arange(2000) < 1000, rng.integers(2, size=2000)
        share = np.where(label, right_of_second_class, 1) - 0.3 * ~member
        said = np.where(rng.random(2000) < share, label, 1 - label)
        outputs = Outputs(member, label, np.eye(2)[said] * 3, said)
        found = assess_outputs(outputs, Served("ab", distinct=True), lambda step: None)
        request = Request(model="m", members=Path("a"), nonmembers=Path("b"), out=Path("o"))
        assert found.report["leak"]
        steps = (x for x in Case(found, request).steps() if x["text"].startswith("Stop"))
        return [shlex.split(command)[3] for step in steps for command in step["commands"]]

    for step in range(32, 224, 32):
        Path(f"m/checkpoint-{step}").mkdir(parents=True)
    assert advised(1) == ["m/checkpoint-32", "m/checkpoint-64", "m/checkpoint-128"]
    assert advised(0.42) == []


def test_too_few_others_give_no_count(sides):
    found = api.audit(fitted(sides[0], LogisticRegression(C=100)), sides[0], sides[1][:40])
    assert found["leak"]
    assert found["summary"].endswith("takes 100 other texts.")


def test_a_pasted_command_is_the_same_request():
    given = {"model": "-m", "prompt": 'It\'s "$x": {text}\n{label}', "group": ["a b", "c"]}
    files = {"members": Path("my rows.csv"), "nonmembers": Path("b.csv")}
    request = Request(**given, **files, labels=["a,b", "c"], show_text=True, max_tpr=0.0)
    args = vars(_parser().parse_args(shlex.split(request.command())[1:]))
    args["prompt"] = args["prompt"].replace(r"\n", "\n")
    expected = given | files | {"labels": '"a,b",c', "show_text": True, "max_tpr": 0}
    assert {name: args[name] for name in expected} == expected
