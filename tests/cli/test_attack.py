import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from genvsdisc.cli import main

ATTACKS = ["max_prob", "entropy", "ground_truth", "log_loss", "gbm_probs", "gbm_logits"]


@pytest.fixture
def frame():
    rng, member = np.random.default_rng(0), np.arange(220) < 100
    logits = {"logit_0": rng.normal(member), "logit_1": rng.normal(size=220)}
    return pd.DataFrame({"member": member, "label": 0, **logits})


def saved(frame, tmp_path):
    frame.to_csv(tmp_path / "logits.csv", index=False)
    return str(tmp_path / "logits.csv")


@pytest.mark.slow
def test_json_has_the_documented_shape_and_torch_is_not_loaded(frame, tmp_path):
    code = (
        "import sys; from genvsdisc.cli import main; "
        "status = main(sys.argv[1:]); sys.exit(status or 'torch' in sys.modules)"
    )
    command = [sys.executable, "-c", code, "attack", saved(frame, tmp_path), "--json"]
    attacks = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["attacks"]
    assert list(attacks) == [*ATTACKS, "gbm_channels", "modified_entropy", "correct"]
    found = attacks["log_loss"]
    expected = roc_auc_score(frame["member"], frame["logit_0"] - frame["logit_1"])
    assert found["auroc_ci"][0] < found["auroc"] == pytest.approx(expected)
    assert found["auroc"] < found["auroc_ci"][1]
    assert [(k, v is None) for k, v in found["tpr_at_fpr"].items()] == [
        ("0.1", False),
        ("0.01", False),
        ("0.001", True),
    ]


@pytest.mark.slow
def test_a_stored_logits_file_gives_the_workflows_numbers(finished, capsys):
    name = next(path for path in finished.root.glob("results/extract/*-ar-*-n32-*"))
    assert main(["attack", str(name / "ar.parquet"), "--json"]) == 0
    ours = json.loads(capsys.readouterr().out)
    stored = next(finished.root.glob("results/attack/*-ar-*-n32-*/attacks.json"))
    theirs = json.loads(stored.read_text())["scorings"]["ar"]
    assert ours["utility"].items() <= theirs["utility"].items()
    for attack in ATTACKS[:4]:  # the smoke scale's GBM is smaller
        assert ours["attacks"][attack]["auroc"] == theirs["attacks"][attack]["auroc"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_scores_in_lists_are_the_same_scores(frame, tmp_path, capsys, name):
    frame.loc[0, ["logit_0", "logit_1"]] = 0.5  # equal values are still two
    assert main(["attack", saved(frame.round(6), tmp_path), "--json"]) == 0
    expected, lists = capsys.readouterr().out, frame.filter(like="logit").round(6).to_numpy()
    listed, path = frame[["member", "label"]].assign(logits=lists.tolist()), tmp_path / name
    if name == "a.jsonl":
        listed.to_json(path, orient="records", lines=True)
    else:
        getattr(listed, f"to_{path.suffix[1:]}")(path)
    assert main(["attack", str(path), "--json"]) == 0
    assert capsys.readouterr().out == expected


def test_labels_alone_give_the_gap_between_the_two_accuracies(frame, tmp_path, capsys):
    label, right = frame.index % 2, frame["logit_0"] > -0.5
    rows = frame[["member"]].assign(label=label, prediction=np.where(right, label, 1 - label))
    assert main(["attack", saved(rows, tmp_path), "--json"]) == 0
    found, gap = json.loads(capsys.readouterr().out), right.groupby(frame["member"]).mean().diff()
    assert found["attacks"]["log_loss"]["auroc"] == pytest.approx(0.5 + gap[True] / 2)
    assert "model's labels" in found["verdict"][0]
    # Scores under a name that is not known must not pass for labels alone.
    assert main(["attack", saved(rows.assign(sureness=frame["logit_1"]), tmp_path)]) == 2


def test_text_output_has_every_attack_and_the_flag(frame, tmp_path, capsys):
    assert main(["attack", saved(frame, tmp_path)]) == 0
    output = capsys.readouterr().out
    assert all(name in output for name in ATTACKS)
    assert "has not beaten the majority class" in output


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda f: f.drop(columns="member"), "no column 'member'"),
        (lambda f: f.drop(columns="logit_1"), "one column per class"),
        (lambda f: f.rename(columns={"logit_1": "logit_2"}), "no column 'logit_1'"),
        (lambda f: f.assign(label=2), "line 2: label is '2'"),
        (lambda f: f.assign(logit_1=np.nan), "line 2: logit_1 is empty"),
        (lambda f: f.assign(n_tokens=0), "n_tokens is '0'"),
        (lambda f: f.assign(member=1), "0 non-members"),
    ],
)
def test_bad_files_get_a_message(frame, tmp_path, capsys, change, expected):
    assert main(["attack", saved(change(frame), tmp_path)]) == 2
    assert expected in capsys.readouterr().err
