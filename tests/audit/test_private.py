import json
import shlex

import pandas as pd
import pytest
import tiny_models
from helpers import build, settings

from genvsdisc import api
from genvsdisc.audit.candidates import CANDIDATES
from genvsdisc.audit.card import card as card_of
from genvsdisc.audit.export import chosen, export
from genvsdisc.audit.plan import audit_node
from genvsdisc.audit.private import on_card
from genvsdisc.cli import main
from genvsdisc.data.generated import generate
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.folders import Store


@pytest.fixture
def file(tmp_path):
    rows = generate("own", 2, 300).drop_duplicates("text")
    rows.assign(text="zqzqzq " + rows["text"]).to_csv(tmp_path / "my rows.csv", index=False)
    return tmp_path / "my rows.csv"


def test_a_private_audit_has_only_private_models_and_says_what_is_promised(tmp_path, file):
    tiny_models.saved(tmp_path / "encoder", "bert")
    audit = {"epsilon": 2, "encoder": str(tmp_path / "encoder")}
    values = {"own_datasets": {"mine": {"path": file}}, "audit": audit, "paradigms": "disc,ar"}
    private = settings(results=tmp_path / "results", **values)
    built = build(audit_node(Graph(private)), private)
    found, store = json.loads((built / "audit.json").read_text()), Store(private.results)
    assert (
        set(found["stored"])
        == set(found["privacy"])
        == {"disc", "ar", "frozen", "frozen_lda", "pretrained"}
    )
    assert all(1.9 < promise["epsilon_spent"] <= 2 for promise in found["privacy"].values())
    page = (built / "audit.html").read_text()
    assert "ε is for each model" in page
    assert found["recommendation"]["paradigm"] == "frozen"
    with pytest.raises(UserError, match="no private model 'tfidf'"):
        chosen(found, "tfidf")
    refuted = {"privacy": {"ar": found["privacy"]["ar"] | {"epsilon_audited": 2.1}}}
    with pytest.raises(UserError, match="exceeds the promised"):
        chosen(found | refuted, "ar")
    assert "δ = 1.5e-6" in on_card({"epsilon": 1, "delta": 1.43e-6}, fixed=True)[0]

    for name, stored in found["stored"].items():
        export(found, name, store, tmp_path / name, private=True)
        card = (tmp_path / name / "README.md").read_text()
        assert "ε = 2" in card
        assert ("present" in card, "absent" in card, "at most 4" in card) == (True,) * 3
        # The card is the same whatever the rows were, and whatever was measured on them.
        public = {key: found[key] for key in ("labels", "created", "epsilon", "recommendation")}
        promise = {key: found["privacy"][name][key] for key in ("epsilon", "delta")}
        kind = json.loads((tmp_path / name / "genvsdisc.json").read_text())["kind"]
        public["models"] = {name: {"base": "encoder" if name in CANDIDATES else None}}
        assert card == card_of(public | {"privacy": {name: promise}}, name, kind)
        spec = json.loads((store.root / stored["model"] / "manifest.json").read_text())["spec"]
        if not name.startswith("frozen"):
            assert (spec["secret"], spec["recipe"]["keep"]) == (True, "last")
        assert "zqzq" not in next((tmp_path / name).rglob("tokenizer.json")).read_text()
        assert len(api.load(tmp_path / name).predict(["ba be"])) == 1


def test_a_leak_is_met_with_a_command_and_the_attack_that_knows_the_public_model(
    tmp_path, file, monkeypatch
):
    monkeypatch.chdir(tmp_path.parent)
    tiny_models.saved(tmp_path / "gpt2", "gpt2")
    leaky = settings(
        results=tmp_path / "results",
        own_datasets={"mine": {"path": file, "text": "text"}},
        models={"own": {"pretrained": str(tmp_path / "gpt2"), "causal": True}},
        sizes="own",
        paradigms="ar",
    )
    node = audit_node(Graph(leaky))
    attacks = json.loads((build(node.upstream["exam0"], leaky) / "attacks.json").read_text())
    assert {"public_gain", "gbm_public"} < set(attacks["scorings"]["ar"]["attacks"])
    words = [f"{tmp_path.name}/my rows.csv", "--text=text", f"--pretrained={tmp_path.name}/gpt2"]
    assert shlex.split(node.spec.command)[2:7] == [*words, "--epsilon", "8"]


@pytest.mark.slow
def test_in_a_private_audit_a_row_that_comes_to_repeat_another_changes_only_itself(tmp_path, file):
    def used(name, frame):
        frame.to_csv(tmp_path / name, index=False)
        own = {"mine": {"path": tmp_path / name}}
        values = {"audit": {"epsilon": 1}}  # with no encoder, it falls back on disc
        private = settings(results=tmp_path / "results", own_datasets=own, **values)
        node = audit_node(Graph(private))
        model = node.upstream["logits0"].upstream["model"]
        rows = pd.read_parquet(build(node.upstream["data0"], private) / "rows.parquet")
        held_out = rows[rows["role"] == "nonmember"]
        rows = rows[rows["role"].isin(["train", "validation"])]
        assert set(held_out["text"]).isdisjoint(rows["text"])
        fates = pd.read_csv(build(node, private) / "rows.csv")["disc"]
        assert "attacked" not in set(fates[frame["text"].duplicated(keep=False)])
        return model.spec, set(map(tuple, rows[["id", "role", "text"]].to_numpy()))

    frame = pd.read_csv(file)
    spec, rows = used("a.csv", frame)
    changed, source = sorted(row[0] for row in rows)[:2]
    frame.loc[changed, "text"] = frame["text"][source]
    other_spec, other_rows = used("b.csv", frame)
    assert (other_spec, {row[0] for row in rows ^ other_rows}) == (spec, {changed})


@pytest.mark.parametrize("epsilon", ["0", "-1", "nan", "inf", "small", ""])
def test_an_epsilon_that_promises_nothing_is_refused(file, epsilon, capsys, monkeypatch):
    monkeypatch.chdir(file.parent)
    assert main(["audit", file.name, f"--epsilon={epsilon}"]) == 2
    assert "epsilon" in capsys.readouterr().err
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.slow
def test_a_private_head_uses_each_row_once_and_by_its_position_alone(tmp_path, file, monkeypatch):
    tiny_models.saved(tmp_path / "encoder", "bert")
    frame, calibrated = pd.read_csv(file), []
    monkeypatch.setattr(
        "genvsdisc.metrics.calibration.private_temperature",
        lambda logits, label, epsilon: calibrated.append(list(label)) or 1.0,
    )
    values = {"audit": {"epsilon": 1, "encoder": str(tmp_path / "encoder")}}
    private = settings(results=tmp_path, own_datasets={"mine": {"path": file}}, **values)
    members = []
    for texts in (frame["text"], frame["text"].iloc[frame.index % 240].to_numpy()):
        frame.assign(text=texts).to_csv(file, index=False)
        folder = build(audit_node(Graph(private)).upstream["logits0"], private)
        members.append(set(pd.read_parquet(folder / "frozen.parquet").query("member")["id"]))
    assert members[0] == members[1]
    assert calibrated[0] == calibrated[1] == list(frame["label"].drop(list(members[0])))
