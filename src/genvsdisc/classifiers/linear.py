"""The classic pair: logistic regression on TF-IDF, which is discriminative, and multinomial naive
Bayes, which is generative. Both are linear in a text's words and pairs of words."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from genvsdisc.classifiers import heads
from genvsdisc.classifiers.base import Fitted, Given
from genvsdisc.data.rows import LEAST_TERM_ROWS, Answers

WORDS, WEIGHTS = "words.json", "model.safetensors"
MOST_WORDS, MOST_WEIGHTS = 50_000, 1_000_000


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
class Model(Fitted):
    labels: list[str]
    analyzer: str  # "char" for a script without spaces, else "word"
    words: list[str]
    weights: heads.Weights  # with the idf, (V,), unless it is naive Bayes
    likelihood = "sum"

    @classmethod
    def for_texts(cls, texts: Sequence[str], labels: list[str], *, counts: bool) -> Self:
        """With their terms, and no head yet. Its features are `counts`, or else TF-IDF."""
        spaced = sum(text.count(" ") + 1 for text in texts) > sum(map(len, texts)) / 15
        analyzer = "word" if spaced else "char"
        words = _common_terms(analyzer, texts, min(MOST_WORDS, MOST_WEIGHTS // len(labels)))
        model = cls(labels, analyzer, words, {})
        if not counts:
            model.weights["idf"] = TfidfTransformer().fit(model.features(texts)).idf_
        return model

    @cached_property
    def counter(self) -> CountVectorizer:
        return _counter(self.analyzer, vocabulary=self.words)

    def features(self, texts: Sequence[str]) -> heads.Features:
        counts = self.counter.transform(texts)
        if "idf" not in self.weights:
            return counts
        counts.data = (1 + np.log(counts.data)) * self.weights["idf"][counts.indices]
        return normalize(counts)

    def answers_of(self, features: heads.Features) -> Answers:
        logits, n_tokens = heads.logits(self.weights, features), None
        if "idf" not in self.weights:
            n_tokens = np.asarray(features.sum(1), dtype=np.int64).ravel() + 1  # with the label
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
