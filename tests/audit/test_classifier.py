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

from genvsdisc.classifiers.heads import Head


def centroids(features, labels, power):
    means = labels.sums(features).sum(0) ** power
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    return {"matrix": means.T.copy(), "bias": np.zeros(labels.classes)}


HEAD = Head(centroids, "power", (0.5, 1), (0.5, 1))
"""
LINE = """Candidate("centroid", Look("Centroid", "#009988"), "It is new.",
          plan="cheap:on_words", head="centroid:HEAD"),"""


@pytest.mark.slow
def test_a_candidate_in_one_module_is_audited_and_exported(empty):
    package = empty.own_copy_of_the_package()
    (package / "classifiers/centroid.py").write_text(MODULE)
    replace_in(package / "audit/candidates.py", "_PLAIN = (\n", f"_PLAIN = (\n{LINE}\n")
    frame = generate("own", 2, 400)
    frame.to_csv(empty.root / "a.csv", index=False)

    def run(*arguments):
        command = [empty.python, "-m", "genvsdisc", *arguments]
        return subprocess.check_output(command, cwd=empty.root, env=empty.environment, text=True)

    audit = json.loads(run("audit", "a.csv", "--json", "--config", "scale=smoke"))
    assert audit["models"]["centroid"].keys() == audit["models"]["tfidf"].keys()
    assert b"It is new." in empty.read("audit/index.html")
    run("export", "audit", "model", "--paradigm", "centroid")
    predictions = [line.split(",")[1] for line in run("predict", "model", "a.csv").split()[1:]]
    assert (frame["label"].astype(str) == predictions).mean() > 0.9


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
