"""The classic pair: logistic regression on TF-IDF, which is discriminative, and multinomial naive
Bayes, which is generative. Both are linear in a text's words and pairs of words."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize

from genvsdisc.classifiers.base import Classifier, Given
from genvsdisc.data.rows import LEAST_TERM_ROWS, Answers, Floats, Ints

WORDS, WEIGHTS = "words.json", "model.safetensors"
INVERSE_PENALTY = 10  # scikit-learn's C
SMOOTHING = 0.2  # added to each count in naive Bayes
MOST_WORDS, MOST_WEIGHTS = 50_000, 1_000_000
UNSEEN = -1e4  # the logit of a class that has no training row


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def _counter(analyzer: str, **options: Any) -> CountVectorizer:
    pattern = {"token_pattern": r"\w+|[^\w\s]"} if analyzer == "word" else {}
    return CountVectorizer(
        analyzer=analyzer,
        ngram_range=(1, 2),
        preprocessor=_plain,
        dtype=float,
        **pattern,
        **options,
    )


def _common_terms(analyzer: str, texts: Sequence[str], most: int) -> list[str]:
    """A rarer term could be someone's name or number. Texts that differ only in case or spacing
    count once."""
    distinct = sorted({" ".join(_plain(text).split()) for text in texts})
    try:
        counter = _counter(analyzer, min_df=LEAST_TERM_ROWS, max_features=most).fit(distinct)
    except ValueError:  # there is none, and the model can only know the classes' shares
        return [""]
    return list(counter.get_feature_names_out())


@dataclass
class Model(Classifier):
    labels: list[str]
    analyzer: str  # "char" for a script without spaces, else "word"
    words: list[str]
    weights: dict[str, Floats]  # matrix (V, K) and bias (K,); idf (V,) unless it is naive Bayes
    likelihood = "sum"

    @classmethod
    def fit(cls, name: str, texts: Sequence[str], label: Ints, classes: int) -> Self:
        spaced = sum(text.count(" ") + 1 for text in texts) > sum(map(len, texts)) / 15
        analyzer = "word" if spaced else "char"
        words = _common_terms(analyzer, texts, min(MOST_WORDS, MOST_WEIGHTS // classes))
        counts = _counter(analyzer, vocabulary=words).transform(texts)
        matrix, bias = np.zeros((counts.shape[1], classes)), np.full(classes, UNSEEN)
        weights, seen = {"matrix": matrix, "bias": bias}, np.unique(label)
        if name == "naive_bayes":
            bayes = MultinomialNB(alpha=SMOOTHING).fit(counts, label)
            matrix[:] = -np.log(len(matrix))
            matrix[:, seen], bias[seen] = bayes.feature_log_prob_.T, bayes.class_log_prior_
        else:
            tfidf = TfidfTransformer(sublinear_tf=True).fit(counts)
            weights["idf"], bias[seen] = tfidf.idf_, 0
            if len(seen) > 1:
                fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=300)
                fitted.fit(tfidf.transform(counts), label)
                columns = seen[1:] if len(seen) == 2 else seen  # two classes share one logit
                matrix[:, columns], bias[columns] = fitted.coef_.T, fitted.intercept_
        return cls(list(map(str, range(classes))), analyzer, words, weights)

    def _answers(self, texts: Sequence[str]) -> Answers:
        features, n_tokens = _counter(self.analyzer, vocabulary=self.words).transform(texts), None
        if "idf" in self.weights:
            features.data = (1 + np.log(features.data)) * self.weights["idf"][features.indices]
            features = normalize(features)
        else:
            n_tokens = np.asarray(features.sum(1), dtype=np.int64).ravel() + 1  # with the label
        logits = features @ self.weights["matrix"] + self.weights["bias"]
        return Answers(logits, logits.argmax(1), n_tokens)

    def _write(self, folder: Path) -> dict[str, Any]:
        (folder / WORDS).write_text(json.dumps({"analyzer": self.analyzer, "words": self.words}))
        save_file(self.weights, folder / WEIGHTS)
        return {}

    @classmethod
    def read(cls, folder: str, about: dict[str, Any], given: Given) -> Self:
        stated = json.loads(Path(folder, WORDS).read_bytes())
        weights = load_file(Path(folder, WEIGHTS))
        return cls(about["labels"], stated["analyzer"], stated["words"], weights)
