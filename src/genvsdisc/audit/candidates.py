"""The models that an audit compares beside the paradigms, and how each is named and drawn.

Planning reads this list and must load no numerical library, so code is named and not imported.
"""

from dataclasses import dataclass, replace
from typing import Literal

from genvsdisc.models.registry import PARADIGM_OF, SCORINGS, Look, Scoring

FROZEN, PRETRAINED, GIVEN = "frozen", "pretrained", "model"
FOR_GROUPS = "_for_groups"  # ends the name of a candidate that is fitted for its worst group


@dataclass(frozen=True)
class Candidate(Scoring):
    """In its label and its description, {} stands for the encoder."""

    plan: str = ""  # module:function in this package, which adds it to a plan
    head: str = ""  # module:name of its `Head` in the package `classifiers`, if it has one
    private: bool = False  # it has a form for an audit with an epsilon
    likelihood: Literal["mean", "sum"] | None = None  # in place of the setting attack.likelihood

    @property
    def for_groups(self) -> bool:
        return self.name.endswith(FOR_GROUPS)


_PLAIN = (
    Candidate(
        "tfidf",
        Look("TF-IDF", "#222222", "--", "X"),
        "TF-IDF is logistic regression on weighted counts of words and pairs of words: the classic "
        "discriminative model.",
        plan="cheap:on_words",
        head="heads:REGRESSION",
    ),
    Candidate(
        "naive_bayes",
        Look("Naive Bayes", "#44AA99", "-", "p"),
        "Naive Bayes learns how often each class uses each word: the classic generative model.",
        plan="cheap:on_words",
        head="heads:NAIVE_BAYES",
        likelihood="sum",
    ),
    Candidate(
        FROZEN,
        Look("Regression on {}", "#332288", "--", "h"),
        "Regression on {} is discriminative: logistic regression on that encoder's vector for the "
        "text. The encoder is frozen.",
        plan="cheap:on_encoder",
        head="heads:REGRESSION",
        private=True,
    ),
    Candidate(
        "frozen_lda",
        Look("LDA on {}", "#999933", "-", "d"),
        "LDA on {} is generative: it fits a Gaussian to each class's vectors from that encoder, "
        "which is frozen.",
        plan="cheap:on_encoder",
        head="heads:LDA",
        private=True,
    ),
    Candidate(
        PRETRAINED,
        Look("Fine-tuned {}", "#882255", "-", "*"),
        "Fine-tuned {} is discriminative: that encoder, trained further to predict the label.",
        plan="encoder:fine_tuned",
        private=True,
    ),
)
ON_GROUPS = (
    "A model for groups is fitted for its worst group. If it is discriminative, each class in each "
    "group weighs the same in training. If it is generative, it models each class in each group. "
    "Neither needs a text's group to predict."
)


def _for_groups(plain: Candidate) -> Candidate:
    look = replace(plain.look, label=f"{plain.look.label} for groups", line=":", marker="v")
    return replace(plain, name=plain.name + FOR_GROUPS, look=look, private=False)


CANDIDATES = {candidate.name: candidate for candidate in (*_PLAIN, *map(_for_groups, _PLAIN))}
MODELS = {**SCORINGS, **CANDIDATES, GIVEN: Scoring(GIVEN, Look("The model", "#4477AA"), "")}
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SHORT_NAMES = {MINILM: "MiniLM", MULTILINGUAL: "multilingual MiniLM"}


def _short(base: str | None) -> str:
    return SHORT_NAMES.get(base, base.rpartition("/")[2]) if base else "encoder"


def title(name: str, base: str | None = None) -> str:
    """`base` is the published model that it is made from, if any."""
    label = MODELS[name].look.label
    if name in CANDIDATES:
        return label.format(_short(base))
    return f"{label} ({_short(base)})" if base else label


def description(name: str, base: str | None = None) -> list[str]:
    on_groups = [ON_GROUPS] if name.endswith(FOR_GROUPS) else []
    return [text for text in (MODELS[name].description.format(_short(base)), *on_groups) if text]


def is_own_model(name: str) -> bool:
    """False for a second scoring of another line's model, which predicts the same."""
    return PARADIGM_OF.get(name, name) == name
