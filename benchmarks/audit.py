"""An audit's exported model against ten-line baselines, on rows that neither has seen.

    python benchmarks/audit.py train.csv fresh.csv [--group COLUMN ...] [--epsilon E]

Both files have the columns text and label. It works in this folder, and prints a line of JSON.
The baselines are trained on every row of the first file, and share no code with the audit's models.
"""

import argparse
import json
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from transformers import AutoModel, AutoTokenizer

from genvsdisc import api
from genvsdisc.metrics.calibration import calibration_error

LEAST_ROWS = 50  # of a group in the fresh rows, for it to count as the worst


def genvsdisc(*words):
    command = [sys.executable, "-m", "genvsdisc", *words, "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


@torch.no_grad()
def embedded(name, texts):
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    order, parts = np.argsort(texts.str.len().to_numpy()), []
    for batch in np.array_split(order, 1 + len(order) // 32):
        cut = {"padding": True, "truncation": True, "max_length": 128, "return_tensors": "pt"}
        inputs = tokenizer(list(texts.iloc[batch]), **cut)
        parts.append((model(**inputs)[0] * inputs["attention_mask"][..., None]).sum(1))
    return torch.nn.functional.normalize(torch.cat(parts)).numpy()[order.argsort()]


def baselines(train, fresh, encoder, groups):
    """Each one's name, and its predictions."""
    x, new = embedded(encoder, train["text"]), embedded(encoder, fresh["text"])
    y, weights = train["label"], None
    if groups:
        weights = sum(1 / y.groupby([y, train[name]]).transform("size") for name in groups)
        weights /= weights.mean()
    for c in (1, 10):
        fitted = LogisticRegression(C=c, max_iter=1000).fit(x, y, sample_weight=weights)
        yield f"{'weighted ' * bool(groups)}regression, C = {c}", fitted.predict(new)
    if groups:
        return
    yield "LDA", LinearDiscriminantAnalysis("lsqr", "auto").fit(x, y).predict(new)
    for terms in ("word", "char"):
        counted = {"analyzer": terms, "ngram_range": (1, 2)}
        tfidf = (
            TfidfVectorizer(sublinear_tf=True, **counted),
            LogisticRegression(C=10, max_iter=999),
        )
        bayes = CountVectorizer(**counted), MultinomialNB(alpha=0.2)
        for name, steps in (("TF-IDF", tfidf), ("naive Bayes", bayes)):
            fitted = make_pipeline(*steps).fit(train["text"], y)
            yield f"{name} on {terms}s", fitted.predict(fresh["text"])


def scores(fresh, prediction, groups):
    right = fresh["label"] == prediction
    found = {"f1": f1_score(fresh["label"], prediction, average="weighted")}
    found["accuracy"] = right.mean()
    if groups:
        cells = pd.concat(
            right.groupby([fresh["label"], fresh[x]]).agg(["mean", "size"]) for x in groups
        )
        found["worst_group"] = cells.loc[cells["size"] >= LEAST_ROWS, "mean"].min()
    return {name: round(float(value), 4) for name, value in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("fresh")
    parser.add_argument("--group", action="append", default=[])
    parser.add_argument("--epsilon")
    parser.add_argument("--cores", default="1")
    args = parser.parse_args()
    train, fresh = (pd.read_csv(x, dtype=str, na_filter=False) for x in (args.train, args.fresh))
    flags = [f"--group={name}" for name in args.group] + [f"--cores={args.cores}"]
    flags += [f"--epsilon={args.epsilon}"] if args.epsilon else []
    audit = genvsdisc("audit", args.train, *flags)
    choice, ours = audit["recommendation"]["paradigm"], {}
    for name in audit["stored"] if args.epsilon else [choice]:
        with tempfile.TemporaryDirectory() as folder:
            genvsdisc("export", "audit", folder, "--paradigm", name)
            model = api.load(folder)
            shares = model.predict_proba(fresh["text"])
        prediction = np.array(model.labels)[shares.argmax(1)]
        error = calibration_error(shares.max(1), prediction == fresh["label"].to_numpy())
        ours[name] = scores(fresh, prediction, args.group) | {"calibration_error": round(error, 4)}
    found = {"recommended": choice, "ours": ours}
    if not args.epsilon:
        others = baselines(train, fresh, audit["models"]["frozen"]["base"], args.group)
        found["baselines"] = {name: scores(fresh, own, args.group) for name, own in others}
    print(json.dumps(found))


if __name__ == "__main__":
    main()
