"""One kind of classifier: from the store, an export or the hub, it loads, answers and saves."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import build, cell, replace_in, settings
from tuned_models import rows, tuned

from genvsdisc import api
from genvsdisc.data.generated import generate
from genvsdisc.pipeline.planning.graph import Graph

# All that a new candidate needs: this module, and the line below it in the registry.
MODULE = """
import numpy as np
from safetensors.numpy import load_file, save_file
from sklearn.feature_extraction.text import HashingVectorizer

from genvsdisc.classifiers.base import Classifier
from genvsdisc.data.rows import Answers

WORDS = HashingVectorizer(n_features=4096)


class Model(Classifier):
    def __init__(self, means):
        self.means, self.labels = means, [str(k) for k in range(len(means))]

    @classmethod
    def fit(cls, name, texts, label, classes):
        x = WORDS.transform(texts).toarray()
        return cls(np.stack([x[label == k].mean(0) for k in range(classes)]))

    def _answers(self, texts):
        logits = WORDS.transform(texts) @ self.means.T
        return Answers(logits, logits.argmax(1))

    def _write(self, folder):
        save_file({"means": self.means}, folder / "model.safetensors")
        return {}

    @classmethod
    def read(cls, folder, about, given):
        return cls(load_file(f"{folder}/model.safetensors")["means"])
"""
LINE = 'Candidate("centroid", Look("Centroid", "#009988"), "It is new.", classifier="centroid"),'


@pytest.mark.slow
def test_a_candidate_in_one_module_is_audited_recommended_and_exported(empty):
    package = empty.own_copy_of_the_package()
    (package / "classifiers/centroid.py").write_text(MODULE)
    replace_in(package / "audit/candidates.py", "_REGISTERED = (\n", f"_REGISTERED = (\n{LINE}\n")
    # Each word is in four rows, too few for the other candidates' vocabularies.
    number = np.arange(400)
    texts = [f"word{n // 4}x filler{n}x" for n in number]
    frame = pd.DataFrame({"text": texts, "label": np.array(["no", "yes"])[number // 4 % 2]})
    frame.to_csv(empty.root / "a.csv", index=False)

    def run(*arguments):
        command = [empty.python, "-m", "genvsdisc", *arguments]
        return subprocess.check_output(command, cwd=empty.root, env=empty.environment, text=True)

    audit = json.loads(run("audit", "a.csv", "--json", "--config", "scale=smoke", "paradigms=disc"))
    assert audit["recommendation"]["paradigm"] == "centroid"
    assert audit["models"]["centroid"].keys() == audit["models"]["disc"].keys()
    assert b"It is new." in empty.read("audit/index.html")
    run("export", "audit", "model")
    predictions = [line.split(",")[1] for line in run("predict", "model", "a.csv").split()[1:]]
    assert (frame["label"] == predictions).mean() > 0.9


@pytest.mark.parametrize("paradigm", ["disc", "ar", "diff"])
def test_a_stored_model_opens_from_a_copy_of_its_folder_and_saves(tmp_path, paradigm):
    frame = generate("own", 2, 200).drop_duplicates("text")
    frame.assign(label=np.array(["no", "yes"])[frame["label"]]).to_csv(tmp_path / "a.csv")
    own = {"mine": {"path": tmp_path / "a.csv"}}
    chosen = settings(results=tmp_path / "results", own_datasets=own)
    logits = Graph(chosen).logits(cell(dataset="mine", paradigm=paradigm))
    stored = pd.read_parquet(build(logits, chosen) / f"{paradigm}.parquet")
    shutil.copytree(chosen.results / logits.upstream["model"].folder, tmp_path / "copy")
    with pytest.raises(api.UserError, match="is no model"):
        api.load(chosen.results / logits.folder)
    shutil.rmtree(chosen.results)
    model, texts = api.load(tmp_path / "copy"), list(frame["text"].iloc[stored["id"]])
    assert model.predict(texts) == [["no", "yes"][k] for k in stored["prediction"]]
    if paradigm != "diff":  # whose stored logits are its likelihoods
        expected = stored.filter(like="logit_")
        np.testing.assert_allclose(model.answers(texts).logits, expected, atol=1e-4)
    model.save(tmp_path / "saved")
    again = api.load(tmp_path / "saved").predict_proba(texts)
    np.testing.assert_allclose(again, model.predict_proba(texts), atol=1e-5)


def test_a_model_of_transformers_is_saved_with_what_it_was_told(tmp_path):
    tuned(tmp_path, "gpt2")
    model = api.load(tmp_path / "model", max_length=8, labels=["a", "b", "c"])
    model.save(tmp_path / "saved")
    saved, texts = api.load(tmp_path / "saved"), [f" {text}" for text in rows()["text"][:20]]
    assert saved.labels == ["a", "b", "c"]
    np.testing.assert_array_equal(saved.predict_proba(texts), model.predict_proba(texts))
