"""`audit --model --references`: how the references are matched, trained, stored and used."""

import json
import os
import pickle
import signal
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from helpers import settings
from scipy.special import softmax
from sklearn.metrics import roc_auc_score
from tuned_models import MEMBERS, Saved, rows, run_here, tokenizer, untrained

from genvsdisc import api
from genvsdisc.attacks.outputs import Outputs
from genvsdisc.attacks.users import Served, assess_outputs
from genvsdisc.cli import main
from genvsdisc.pipeline.running.audit_folder import Out
from genvsdisc.store.folders import Task
from genvsdisc.trained import origin
from genvsdisc.trained.recorded import recorded
from genvsdisc.trained.training import half

RECIPE = {"learning_rate": 5e-3, "num_train_epochs": 30, "per_device_train_batch_size": 50}


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """By a stock Trainer, with its embeddings frozen."""
    folder, frame, words = tmp_path_factory.mktemp("tuned"), rows(), tokenizer()
    model = untrained("bert", initializer_range=0.2)
    for part in (model.bert, words):
        part.save_pretrained(folder / "base")
    model.bert.embeddings.position_embeddings.requires_grad_(False)
    examples = [words(text) | {"labels": y} for text, y in frame[:MEMBERS].to_numpy()]
    arguments = transformers.TrainingArguments(
        folder / "run", save_strategy="no", dataloader_pin_memory=False, **RECIPE
    )
    trainer = transformers.Trainer(model, arguments, None, examples, processing_class=words)
    trainer.train()
    trainer.save_model(folder / "model")
    return Saved.of(folder, frame, torch.zeros(len(frame), 3))


@pytest.fixture
def audit(tuned, tmp_path, monkeypatch):
    """With the workflow's jobs run in this process."""
    monkeypatch.setattr(Out, "run", run_here)
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)

    def audit(store="results", members=tuned.folder / "in.csv", **options):
        options = {"base": tuned.folder / "base", "references": 2} | options
        options["config"] = {"results": tmp_path / store} | options.get("config", {})
        return api.audit(tuned.folder / "model", members, tuned.folder / "out.csv", **options)

    return audit


def stored(folder):
    return {x.parent.name: x.stat().st_mtime_ns for x in folder.glob("train/*/logits.parquet")}


def test_each_row_is_in_half_of_the_references():
    for count in (7, 100):
        halves = np.array([half(count, index) for index in range(6)])
        assert (halves.sum(0) == 3).all()
        assert len(np.unique(halves, axis=0)) == 6


def test_references_take_the_recorded_recipe_and_are_never_trained_twice(audit, tuned, tmp_path):
    found = audit()["references"]
    expected = {"learning_rate": 5e-3, "epochs": 30, "batch_size": 50, "stop_at_loss": None}
    assert expected.items() <= found["tuning"].items()
    assert found["match"]["close"], found
    first = stored(tmp_path / "results")
    (shape,) = tmp_path.glob("results/prepare/*/model.json")
    assert json.loads(shape.read_text())["frozen"] == ["bert.embeddings.position_embeddings.weight"]
    assert all(x.stat().st_mode & 0o077 == 0 for x in tmp_path.glob("results/[pt]r*/*"))
    more = audit(members=pd.read_csv(tuned.folder / "in.csv")[::-1], references=4)
    assert len(first) == 2
    assert first.items() < stored(tmp_path / "results").items()
    assert {"lira_online_conditional", "rmia_conditional"} < more["attacks"].keys()
    assert more["leak"]


def test_with_no_record_they_stop_at_the_models_own_fit(audit, monkeypatch):
    monkeypatch.setattr("genvsdisc.trained.references.recorded", lambda *_: ({}, False))
    found = audit()["references"]
    assert found["tuning"]["stop_at_loss"] == pytest.approx(
        found["match"]["model"]["member_loss"], rel=0.05
    )
    assert 1e-3 <= found["tuning"]["learning_rate"] <= 2.5e-2
    assert found["match"]["close"], found


def test_references_that_do_not_match_are_said_not_to(audit):
    found = audit(config={"audit": {"references": {"epochs": 1, "learning_rate": 1e-5}}})
    assert not found["references"]["match"]["close"]
    assert "fit their rows otherwise" in found["warnings"][0]


def test_a_stopped_reference_resumes_to_the_same_logits(audit, tmp_path, monkeypatch):
    audit("whole")
    shares = []

    def report(task, share):
        shares.append(share)
        if len(shares) == 10:
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(Task, "report", report)
    with pytest.raises(SystemExit):
        audit("stopped")
    audit("stopped")
    assert len(shares) == 2 * 90  # no step was taken twice
    for name in stored(tmp_path / "whole"):
        one, other = (
            tmp_path / x / "train" / name / "logits.parquet" for x in ("whole", "stopped")
        )
        pd.testing.assert_frame_equal(pd.read_parquet(one), pd.read_parquet(other))


def test_a_wrong_base_or_order_of_labels_is_refused_before_any_training(audit, tuned, tmp_path):
    other = untrained("bert")
    for weights in other.parameters():
        torch.nn.init.normal_(weights)
    other.save_pretrained(tmp_path / "other")
    untrained("gpt2").save_pretrained(tmp_path / "gpt2")
    other.save_pretrained(tuned.folder / "checkpoint-3")
    for options, message in [
        ({"base": tmp_path / "other"}, "was not tuned from"),
        ({"base": tmp_path / "gpt2"}, "was not tuned from"),
        ({"base": tuned.folder / "model"}, "the very weights"),
        ({"base": tuned.folder / "checkpoint-3"}, "has seen its rows"),
        ({"base": tmp_path / "absent"}, "no folder"),
        ({"base": None}, "do not name its base"),
        ({"labels": ["1", "2", "0"]}, "mixed up"),
        ({"references": 1}, "from 2 to"),
        ({"config": {"audit": {"references": {"epoch": 1}}}}, "epochs"),
    ]:
        with pytest.raises(api.UserError, match=message):
            audit(**options)
    assert not (tmp_path / "results").exists()


def test_frozen_weights_show_in_half_precision_too(tuned):
    model = api.load(tuned.folder / "model")
    model.model.bfloat16().float()
    base = origin.load(model, str(tuned.folder / "base"))
    assert base.frozen == ["bert.embeddings.position_embeddings.weight"]


def test_the_record_of_training_is_read_without_running_it(tmp_path):
    class Harmful:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with zipfile.ZipFile(tmp_path / "training_args.bin", "w") as archive:
        archive.writestr("training_args/data.pkl", pickle.dumps(Harmful()))
    assert recorded(str(tmp_path), 100) == ({}, False)
    assert not (tmp_path / "ran").exists()


def simulated(shift, rng, count=1200):
    """Rows differ far more than training moves them, so only the references reveal that."""
    label, ease = rng.integers(2, size=count), rng.normal(2, 3, count)

    def outputs(member, shift):
        margin = ease + shift * member + rng.normal(size=count)
        logits = np.c_[0 * margin, np.where(label, margin, -margin)]
        return Outputs(member, label, logits, logits.argmax(1))

    references = [outputs(half(count, index), 2) for index in range(4)]
    return replace(outputs(rng.random(count) < 0.5, shift), ease=ease), references


def test_references_find_what_the_loss_misses_and_rmia_is_the_papers(monkeypatch):
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)
    audited, references = simulated(2, np.random.default_rng(0))
    found = assess_outputs(audited, Served("ab", distinct=True), print, references)
    # Two unit normals 2 apart, less a mean of four more: Phi(2 / sqrt(2 × 1.25)).
    assert found.finding["auroc"] == pytest.approx(0.897, abs=0.02)
    assert found.finding["tpr"] > 3 * found.report["attacks"]["log_loss"]["tpr_at_fpr"]["0.01"]
    p = np.array([softmax(x.logits, 1)[range(1200), x.label] for x in (audited, *references)])
    ratio = p[0] / p[1:].mean(0)
    dominated = (ratio[:, None] / ratio[~audited.member] >= 1).mean(1)
    assert found.report["attacks"]["rmia_conditional"]["auroc"] == pytest.approx(
        roc_auc_score(audited.member, dominated), abs=1e-3
    )


def test_references_make_no_leak_of_a_model_that_has_none(monkeypatch):
    monkeypatch.setattr("genvsdisc.attacks.users.PAPER_SETTINGS", settings().attack)
    audited, references = simulated(0, np.random.default_rng(1))
    found = assess_outputs(audited, Served("ab", distinct=True), print, references)
    assert found.report["leak"] is False


@pytest.mark.slow
def test_the_command_trains_them_through_the_workflow(tuned, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    flags = ["--references", "2", "--base", str(tuned.folder / "base"), "--out", "o"]
    assert main([*tuned.arguments, *flags]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["strongest"] in found["attacks"]
    assert len(list(tmp_path.glob("results/train/own-reference*/model.safetensors"))) == 2
    assert main(["verify"]) == main(["gc", "--delete"]) == 0
    assert len(stored(tmp_path / "results")) == 2
