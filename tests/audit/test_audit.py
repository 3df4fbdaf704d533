import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, cell, saved_models, settings

from genvsdisc import api
from genvsdisc.audit.plan import audit_node
from genvsdisc.cli import main
from genvsdisc.data.generated import generate
from genvsdisc.pipeline.planning.graph import Graph
from genvsdisc.pipeline.running.launch import snakemake_arguments

CLASSES = ["<script>alert(1)</script>", "=1+1"]


@pytest.fixture
def frame():
    made = generate("own", 2, 400)
    return pd.DataFrame(
        {
            "ID": [f"t{index}" for index in made.index],
            "Review": "privatewords " + made["text"],
            "Sentiment": np.array(CLASSES)[made["label"]],
            "region": ["EU", "NA"] * 200,
        }
    )


def data(tmp_path, capsys, name, *flags, status=0):
    assert main(["data", str(tmp_path / name), "--json", *flags]) == status
    captured = capsys.readouterr()
    return captured.err if status else json.loads(captured.out)


def test_files_as_people_save_them_give_one_digest_and_one_model(tmp_path, capsys, frame):
    frame = frame.assign(Sentiment=np.arange(400) % 2)
    frame.loc[:2, "Review"] = ["NA", "null", 'café, "x"\ny']
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.astype({"Sentiment": float}).to_csv(
        tmp_path / "b.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    )
    frame.to_excel(tmp_path / "c.xlsx", startrow=2, index=False)
    frame.to_json(tmp_path / "d.jsonl.gz", orient="records", lines=True)
    frame.rename(columns=str.upper).to_parquet(tmp_path / "e.parquet")
    found, keys = set(), set()
    for path in tmp_path.iterdir():
        read = data(tmp_path, capsys, path.name)
        found.add((read["rows"], json.dumps(read["labels"]), read["digest"]))
        chosen = settings(own_datasets={path.name[0]: {"path": path}})
        keys.add(Graph(chosen).model(cell(dataset=path.name[0])).key)
    assert [entry[:2] for entry in found] == [(400, '{"0": 200, "1": 200}')]
    assert len(keys) == 1


def test_a_large_file_is_audited_on_as_many_rows_as_the_steps_can_cover(tmp_path, frame):
    frame.to_csv(tmp_path / "a.csv")
    own = {"mine": {"path": tmp_path / "a.csv"}}
    for steps, expected in ((4, 32), (400, "full")):
        values = {"training": {"ar": {"steps": steps}}, "paradigms": "disc,ar"}
        node = audit_node(Graph(settings(own_datasets=own, **values)))
        assert node.upstream["logits0"].upstream["model"].spec.n_train == expected


def test_dropped_rows_are_counted(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("text,label\na,good\n,bad\nb,\nc,Good\na,bad\nd,good\n")
    read = data(tmp_path, capsys, "a.csv")
    assert (read["labels"], read["repeats"]) == ({"bad": 1, "good": 3}, 1)
    assert read["dropped"] == {"no text": 1, "no label": 1}


def test_classes_that_may_be_slips_are_remarked_on(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("text,label\na,C\nb,C++\nc,C.\nd,N/A\n")
    assert main(["data", str(tmp_path / "a.csv")]) == 0
    remarks = capsys.readouterr().out.splitlines()[-2:]
    assert [remark.split("'")[1] for remark in remarks] == ["C.", "N/A"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda f: f.assign(Sentiment="a"), "one class only"),
        (lambda f: f[:50], "too few rows"),
        (lambda f: f.assign(comment="x"), "review or comment. Name its column with --text"),
        (lambda f: f.drop(columns=["Sentiment", "region"]), "Name its column with --label"),
        (lambda f: f[:2].assign(Review="x" * 1_000_001), "line 2: the text is over the limit"),
        (lambda f: pd.concat([f] * 3).assign(Sentiment=range(1200)), "1,200 classes"),
    ],
)
def test_refusals_come_before_any_work(tmp_path, capsys, monkeypatch, frame, change, expected):
    monkeypatch.chdir(tmp_path)
    change(frame).to_csv("a.csv", index=False)
    assert main(["audit", "a.csv"]) == 2
    assert expected in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_an_audit_reports_without_the_text_and_trains_once(tmp_path, frame, warm_python):
    frame.to_csv(tmp_path / "a.csv", index=False)

    said = []

    def audit(*flags):
        values = ["scale=smoke", "paradigms=disc,ar", "training={all: {epochs: 20}}"]
        command = [warm_python, "-m", "genvsdisc", "audit", "a.csv", "--json", *flags]
        run = subprocess.run([*command, "--config", *values], cwd=tmp_path, capture_output=True)
        assert run.returncode == 0, run.stderr.decode()
        assert b"privatewords" not in run.stderr + run.stdout
        said.append(run.stderr.decode())
        return json.loads(run.stdout)

    first = audit()
    assert first["recommendation"]["paradigm"] in first["models"]
    assert list(first["models"]) == ["disc", "ar", "tfidf", "naive_bayes"]
    figure = f"TF-IDF: accuracy {first['models']['tfidf']['accuracy']:.3f}"
    assert said[0].index(figure) < said[0].index("Finished in")
    files = [path for path in (tmp_path / "audit").rglob("*") if path.is_file()]
    assert not any(b"privatewords" in path.read_bytes() for path in files)
    page = (tmp_path / "audit/index.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page

    models = set(tmp_path.glob("results/train/*"))
    second = audit("--group", "Region", "--show-text", "--out", "again")
    assert set(tmp_path.glob("results/train/*")) == models
    assert {group["value"] for group in second["groups"]} == {"EU", "NA"}
    exposed = pd.read_csv(tmp_path / "again/exposed.csv")
    source = frame.set_index("ID").loc[exposed["id"]]
    assert len(exposed)
    assert list(exposed["text"]) == list(source["Review"])
    assert list(exposed["label"]) == list(source["Sentiment"].replace("=1+1", "'=1+1"))


@pytest.mark.slow
def test_an_audit_fine_tunes_a_folder(tmp_path, frame, warm_python):
    frame.to_csv(tmp_path / "a.csv", index=False)
    saved_models(tmp_path)
    command = [warm_python, "-m", "genvsdisc", "audit", "a.csv", "--pretrained", "gpt2"]
    run = subprocess.run([*command, "--config", "scale=smoke"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    numbers = json.loads((tmp_path / "audit/audit.json").read_text())
    assert list(numbers["models"]) == ["disc", "ar", "par", "par_kpass", "tfidf", "naive_bayes"]
    trained = [json.loads(p.read_text()) for p in tmp_path.glob("results/train/*/manifest.json")]
    assert [m["upstream"]["weights"][:13] for m in trained] == ["fetch/folder-"] * 3
    named = {m["spec"]["paradigm"]: m["spec"].get("class_names") for m in trained}
    assert named == {"disc": None, "ar": CLASSES, "par": CLASSES}


def test_run_merges_every_config_and_finds_the_profile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = "--config a=1 all -n --profile slurm --config b=2 c={d:3}"
    *_, target, dry, _, profile, flag, a, b, c = snakemake_arguments(given.split())
    assert [target, dry, flag, a, b, c] == ["all", "-n", "--config", "a=1", "b=2", "c={d:3}"]
    assert (ROOT / "slurm").samefile(profile)


@pytest.mark.slow
def test_the_api_gives_the_commands_numbers_without_torch(tmp_path, capsys):
    rng, member = np.random.default_rng(0), np.arange(40) < 20
    logits, label = rng.normal(size=(40, 2)), np.arange(40) % 2
    table = pd.DataFrame(logits, columns=["Logit Bad", "logit_good"])
    table.assign(member=member, label=np.array(["bad", "Good"])[label]).to_csv(tmp_path / "a.csv")
    assert main(["attack", str(tmp_path / "a.csv"), "--json"]) == 0
    words = np.array(["bad", "Good"])[label]
    ours = json.loads(json.dumps(api.attack(member, words, logits, classes=["bad", "Good"])))
    assert ours == json.loads(capsys.readouterr().out)
    found = api.groups([0, 1, 1], [0, 1, 0], {"Age band": ["a", "b", None]})
    assert (found["groups"][0]["accuracy"], found["groups"][0]["attribute"]) == (1, "Age band")
    for bad, expected in ((logits[:5], "shapes"), (np.full((40, 2), np.nan), "row 1: logit_0")):
        with pytest.raises(ValueError, match=expected):
            api.attack(member, label, bad)
    code = "import sys, genvsdisc.api; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
