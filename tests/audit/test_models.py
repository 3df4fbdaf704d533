"""From an audit to an exported model, and the audit of a model that is trained already."""

import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
import tiny_models
import torch
from helpers import build, settings
from scipy.special import softmax
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from genvsdisc import api
from genvsdisc.audit import plan
from genvsdisc.audit.candidates import CANDIDATES
from genvsdisc.audit.export import export
from genvsdisc.cli import main
from genvsdisc.data.generated import generate
from genvsdisc.errors import UserError
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.store.folders import Store

LABELS = ["bad", "fine", "good"]


def texts(rows=200, seed="own"):
    made = generate(seed, 3, rows).drop_duplicates("text").reset_index(drop=True)
    return made.assign(label=np.array(LABELS)[made["label"]])


def audited(folder, **values):
    """Builds an audit in this process. Gives its settings, its folder and its numbers."""
    texts().to_csv(folder / "a.csv", index=False)
    own = {"mine": {"path": folder / "a.csv"}}
    chosen = settings(results=folder / "results", own_datasets=own, **values)
    built = build(plan.audit_node(Graph(chosen)), chosen)
    return chosen, built, json.loads((built / "audit.json").read_text())


def assert_exports_answer_as_audited(chosen, audit, names, folder):
    for name in names:
        export(audit, name, Store(chosen.results), folder / f"{name}.out", private=True)
        file = name if name in CANDIDATES and CANDIDATES[name].head else "served"
        stored = pd.read_parquet(
            chosen.results / audit["stored"][name]["logits"] / f"{file}.parquet"
        )
        given, model = list(texts()["text"][stored["id"]]), api.load(folder / f"{name}.out")
        assert model.predict(given) == [LABELS[k] for k in stored["prediction"]]
        logits = stored.filter(like="logit_").to_numpy()
        if name == "ar":
            logits = logits / stored[["n_tokens"]].to_numpy()
        found = model.predict_proba(given)
        np.testing.assert_allclose(found, softmax(logits, axis=1), atol=2e-3)
        assert (
            f"{audit['models'][name]['probabilities']:.3f}"
            in (folder / f"{name}.out/README.md").read_text()
        )
        if name in ("disc", "pretrained"):
            stock = AutoModelForSequenceClassification.from_pretrained(folder / f"{name}.out")
            tokenizer = AutoTokenizer.from_pretrained(folder / f"{name}.out")
            inputs = tokenizer(given, padding=True, truncation=True, return_tensors="pt")
            np.testing.assert_allclose(stock(**inputs).logits.softmax(1).detach(), found, atol=2e-3)
            assert list(stock.config.id2label.values()) == LABELS


@pytest.mark.slow
def test_every_model_of_an_audit_is_exported_as_it_was_audited(tmp_path):
    tiny_models.saved(tmp_path / "encoder", "distilbert")
    values = {"audit": {"encoder": str(tmp_path / "encoder")}, "paradigms": "disc,ar,par,mlm,diff"}
    chosen, built, audit = audited(tmp_path, **values)
    assert list(audit["stored"])[::-1] == [
        "disc",
        "ar",
        "par",
        "mlm",
        "diff",
        "tfidf",
        "naive_bayes",
        "frozen",
        "frozen_lda",
        "pretrained",
    ]
    assert_exports_answer_as_audited(chosen, audit, audit["stored"], tmp_path)
    fates = pd.read_csv(built / "rows.csv")
    for name in ("disc", "tfidf", "pretrained"):
        assert (fates[name] == "attacked").sum() == audit["models"][name]["trained_rows"]
        assert ((fates[name] == "held out") == (fates["disc"] == "held out")).all()
    worst = audit["models"]["disc"]["worst_group_accuracy"]
    assert f"with an accuracy of {worst:.3f}" in (tmp_path / "disc.out/README.md").read_text()
    assert audit["models"]["tfidf"]["judged_rows"] == len(fates)
    assert "LDA on encoder" in (tmp_path / "frozen_lda.out/README.md").read_text()
    assert audit["rows"]["never_assessed"] == (fates["tfidf"] == "held out").sum()
    attacks = api.results("attacks", chosen.results).query("paradigm == 'tfidf'")
    assert audit["models"]["tfidf"]["logits_attack"] in set(attacks["attack"])
    exposed = pd.read_csv(built / "exposed.csv")
    for name, model in audit["models"].items():
        finding, own = model["leakage"]["probabilities"], exposed[exposed["paradigm"] == name]
        assert list(own["attack"]) == [finding["attack"]] * finding["found"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bert", "gpt2", "roberta", "llama"])
def test_a_fine_tuned_backbone_is_exported_as_it_was_audited(tmp_path, kind):
    tiny_models.saved(tmp_path / kind, kind)
    names = ["disc", "par" if kind in tiny_models.CAUSAL else "mlm"]
    size = {"pretrained": str(tmp_path / kind), "causal": kind in tiny_models.CAUSAL}
    values = {
        "models": {"mine": size},
        "sizes": "mine",
        "paradigms": names,
        "checkpoint_seconds": 0,
    }
    chosen, _, audit = audited(tmp_path, **values)
    assert_exports_answer_as_audited(chosen, audit, names, tmp_path)


@pytest.mark.slow
def test_an_audit_goes_on_without_an_encoder_that_cannot_be_fetched(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *names: 1 / 0)
    _, built, audit = audited(tmp_path, audit={"encoder": "x/absent"}, paradigms="disc")
    assert list(audit["models"]) == ["disc", "tfidf", "naive_bayes"]
    assert "x/absent could not be fetched" in audit["warnings"][0]
    assert "x/absent could not be fetched" in (built / "audit.html").read_text()


@pytest.mark.slow
def test_with_many_classes_only_a_sample_is_attacked_and_the_rows_say_so(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "ATTACKED_PASSES", 90)
    monkeypatch.setattr(plan, "LEAST_ATTACKED", 10)
    _, built, audit = audited(tmp_path, paradigms="ar")
    counts = pd.read_csv(built / "rows.csv")["ar"].value_counts()
    assert counts["attacked"] == audit["models"]["ar"]["attacked_rows"] == 30
    assert counts["trained, not attacked"] == audit["models"]["ar"]["trained_rows"] - 30


def test_export_and_predict_as_commands(tmp_path, warm_python):
    texts().to_csv(tmp_path / "a.csv", index=False)

    def run(*arguments, status=0):
        done = subprocess.run(
            [warm_python, "-m", "genvsdisc", *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    run("audit", "a.csv", "--cores", "1", "--config", "scale=smoke", "paradigms=disc")
    run("export", "audit", "model")
    assert "not an empty folder" in run("export", "audit", "model", status=2)
    assert "Did you mean 'tfidf'" in run(
        "export", "audit", "other", "--paradigm", "tf-idf", status=2
    )
    new = ["ba, be bi", "bo bu"]
    expected = api.load(tmp_path / "model").predict_proba(new)
    files = {
        "a.txt": "ba, be bi\nbo bu\n",
        "b.csv": 'Text\n"ba, be bi"\nbo bu\n',
        "c.csv": 'id,text\n1,"ba, be bi"\n2,bo bu\n',
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
        found = pd.read_csv(io.StringIO(run("predict", "model", name)))
        assert list(found) == ["id", "prediction", "prob_bad", "prob_fine", "prob_good"]
        np.testing.assert_allclose(found.iloc[:, 2:], expected, atol=1e-6)


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    """Audits the model in a folder, on the files in.csv and out.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)
    texts()[:90].to_csv("in.csv", index=False)
    texts()[80:].to_csv("out.csv", index=False)

    def ask(model, status=0, others="out.csv"):
        capsys.readouterr()
        command = [
            "audit",
            "--model",
            model,
            "--members",
            "in.csv",
            "--nonmembers",
            others,
            "--json",
        ]
        assert main(command) == status
        captured = capsys.readouterr()
        return captured.err if status else json.loads(captured.out)

    return ask


def classifier(folder, kind="distilbert", labels=("GOOD", "BAD", "FINE")):
    return tiny_models.saved(
        folder, kind, AutoModelForSequenceClassification, id2label=dict(enumerate(labels))
    )


@torch.no_grad()
def loss_auroc(model, folder):
    tokenizer, rows = AutoTokenizer.from_pretrained(folder), texts()
    logits = torch.cat(
        [model(torch.tensor([tokenizer(text)["input_ids"]])).logits for text in rows["text"]]
    )
    codes = rows["label"].map({"good": 0, "bad": 1, "fine": 2})
    return roc_auc_score(rows.index < 90, logits.double().softmax(1).numpy()[rows.index, codes])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["distilbert", "gpt2"])
def test_a_trained_model_is_audited_with_its_own_names_for_the_classes(ask, tmp_path, kind):
    model = classifier(tmp_path / "model", kind)
    found = ask("model")
    assert found["attacks"]["log_loss"]["auroc"] == pytest.approx(
        loss_auroc(model, "model"), abs=1e-3
    )
    assert found["warnings"][0] == "10 non-members have the text of a member, and are left out."
    assert found == json.loads((tmp_path / "audit/audit.json").read_text())
    assert not (tmp_path / "results").exists()
    texts(150, "other").assign(text=lambda f: "news " + f["text"]).to_csv("other.csv")
    assert "differ in distribution" in ask("model", others="other.csv")["warnings"][0]


@pytest.mark.slow
def test_a_lora_adapter_is_audited_on_its_base(ask, tmp_path):
    from peft import LoraConfig, get_peft_model

    tiny_models.saved(tmp_path / "base", "roberta")
    names = {0: "good", 1: "bad", 2: "fine"}
    base = AutoModelForSequenceClassification.from_pretrained(tmp_path / "base", id2label=names)
    adapted = get_peft_model(base, LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)).eval()
    adapted.save_pretrained(tmp_path / "lora")
    assert "classes are LABEL_0, LABEL_1, LABEL_2" in ask("lora", status=2)
    base.config.save_pretrained(tmp_path / "lora")
    found = ask("lora")["attacks"]["log_loss"]["auroc"]
    assert found == pytest.approx(loss_auroc(adapted, "base"), abs=2e-3)


def test_pickles_own_code_and_untrained_heads_are_refused(ask, tmp_path):
    tiny_models.saved(tmp_path / "bare", "bert")
    assert "no trained sequence classifier" in ask("bare", status=2)
    torch.save(
        classifier(tmp_path / "pickled").state_dict(), tmp_path / "pickled/pytorch_model.bin"
    )
    (tmp_path / "pickled/model.safetensors").unlink()
    assert "pickles are never read" in ask("pickled", status=2)
    index = {"metadata": {}, "weight_map": {"a": "pytorch_model.bin"}}
    (tmp_path / "pickled/model.safetensors.index.json").write_text(json.dumps(index))
    assert "does not list safetensors" in ask("pickled", status=2)
    classifier(tmp_path / "sly")
    sly = {"transformers_weights": "adapter_model.bin", "attn_implementation": "x/kernel"}
    config = tmp_path / "sly/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | sly))
    assert api.load(tmp_path / "sly").labels == ["GOOD", "BAD", "FINE"]  # neither key was obeyed
    stated = {"model_type": "mine", "auto_map": {"AutoConfig": "code.Config"}}
    (tmp_path / "bare/config.json").write_text(json.dumps(stated))
    (tmp_path / "bare/code.py").write_text("open('ran', 'w')")
    assert "own code" in ask("bare", status=2)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_file_of_scores_gives_the_same_page(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)
    member = np.arange(300) < 150
    sure = np.random.default_rng(0).uniform(0.4, 0.9, 300) + 0.1 * member
    rows = pd.DataFrame({"id": [f"r{n}" for n in range(300)], "member": member, "label": "yes"})
    rows.assign(prob_no=1 - sure, prob_yes=sure).to_csv(tmp_path / "a.csv", index=False)
    assert main(["attack", str(tmp_path / "a.csv"), "--json", "--out", str(tmp_path / "o")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert json.loads((tmp_path / "o/audit.json").read_text())["attacks"] == printed["attacks"]
    (tmp_path / "file").mkdir()
    of_file = audited(tmp_path / "file", paradigms="disc")[2]
    of_scores = json.loads((tmp_path / "o/audit.json").read_text())
    assert of_scores["models"]["model"].keys() == of_file["models"]["disc"].keys()
    assert of_scores["groups"][0].keys() == of_file["groups"][0].keys()
    assert "give its training rows away" in (tmp_path / "o/index.html").read_text()
    assert set(pd.read_csv(tmp_path / "o/exposed.csv")["id"]) < set(rows["id"][member])


def test_results_are_read_from_a_store_with_no_plan(finished):
    store = finished.root / "results"
    table = pd.read_csv(finished.root / "figures/fig2.csv").query("attack == 'gbm_logits'")
    found = api.results("attacks", store).query("attack == 'gbm_logits'")
    assert set(table["auroc"].round(3)) <= set(found["auroc"].round(3))
    assert set(api.results("history", store)["model"]) == set(finished.stored("train"))
    with pytest.raises(UserError, match="Did you mean 'groups'"):
        api.results("group", store)


def test_a_hub_data_set_of_ones_own_has_the_key_of_the_same_rows_in_a_file(tmp_path, monkeypatch):
    import datasets

    rows = texts().rename(columns={"text": "utterance", "label": "intent"})
    coded = rows.assign(intent=rows["intent"].map(LABELS.index))
    features = datasets.Features(
        utterance=datasets.Value("string"), intent=datasets.ClassLabel(names=LABELS)
    )
    splits = {"test": coded[:20].assign(intent=-1), "train": coded}
    hub = {name: datasets.Dataset.from_pandas(split, features) for name, split in splits.items()}
    asked = []
    monkeypatch.setattr(
        datasets, "load_dataset", lambda *names, revision: asked.append((*names, revision)) or hub
    )
    rows.to_csv(tmp_path / "a.csv", index=False)
    columns = {"text": "utterance", "label": "intent"}
    own = {"a": {"path": tmp_path / "a.csv"}, "b": {"hub": "x/y", "config": "en", "revision": "v1"}}
    graph = Graph(settings(own_datasets={name: place | columns for name, place in own.items()}))
    assert (graph.data("b").key, asked) == (graph.data("a").key, [("x/y", "en", "v1")])
