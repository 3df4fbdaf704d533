"""Checks that the rewrites have two distinct styles and keep each sentence's verdict (its label).

Two judges decide: one predicts the style, and one the label. Both are logistic regressions on the
TF-IDF of words, fitted on the training sentences and applied to the others.
"""

import re
from collections import Counter

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from genvsdisc.store.folders import Task
from genvsdisc.store.specs.data import STYLES, QualitySpec


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _judge(texts: pd.Series, answers: pd.Series) -> Pipeline:
    tfidf = TfidfVectorizer(analyzer=_words, sublinear_tf=True)
    return make_pipeline(tfidf, LogisticRegression(C=10, max_iter=1000)).fit(texts, answers)


def quality(rewrites: pd.DataFrame) -> pd.DataFrame:
    """Returns a table with one row for each style."""
    rows = rewrites.dropna(subset=list(STYLES))
    train, held = rows[rows["role"] == "train"], rows[rows["role"] != "train"]
    both = train[list(STYLES)].melt()
    by_style = _judge(both["value"], both["variable"])
    by_label = _judge(train["text"], train["label"])
    verdicts = by_label.predict(held["text"])
    table = []
    for style in STYLES:
        pairs = list(zip(map(_words, rows["text"]), map(_words, rows[style]), strict=True))
        added = Counter(word for old, new in pairs for word in set(new) - set(old))
        kept = by_label.predict(held[style])
        table.append(
            {
                "style": style,
                "sentences": len(rewrites),
                "failed": rewrites[style].isna().mean(),
                "recognised": (by_style.predict(held[style]) == style).mean(),
                "unchanged": sum(old == new for old, new in pairs) / len(pairs),
                "commonest_marker": max(added.values(), default=0) / len(pairs),
                "verdict_kept": (kept == verdicts).mean(),
                "judge_accuracy_before": (verdicts == held["label"]).mean(),
                "judge_accuracy_after": (kept == held["label"]).mean(),
            }
        )
    return pd.DataFrame(table)


def run(spec: QualitySpec, task: Task) -> None:
    table = quality(pd.read_parquet(task.upstream["rewrites"] / "rewrites.parquet"))
    table.insert(0, "dataset", spec.dataset)
    table.to_parquet(task.output / "results.parquet")
