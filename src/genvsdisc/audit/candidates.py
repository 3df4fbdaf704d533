"""The models that an audit compares beside the paradigms, and how each is named and drawn.

Planning reads this list and must load no numerical library, so code is named and not imported.
"""

from dataclasses import dataclass
from typing import Literal

from genvsdisc.models.registry import PARADIGM_OF, SCORINGS, Look, Scoring

PRETRAINED, GIVEN = "pretrained", "model"


@dataclass(frozen=True)
class Candidate(Scoring):
    classifier: str = ""  # its module in `classifiers`, if it is fitted on the texts in one step
    plan: str = "plan:add_fitted"  # module:function in this package, which adds it to a plan
    private: bool = False  # it has a form for an audit with an epsilon
    likelihood: Literal["mean", "sum"] | None = None  # in place of the setting attack.likelihood


_REGISTERED = (
    Candidate(
        "tfidf",
        Look("TF-IDF", "#222222", "--", "X"),
        "TF-IDF is logistic regression on weighted counts of words and pairs of words: the classic "
        "discriminative model.",
        classifier="linear",
    ),
    Candidate(
        "naive_bayes",
        Look("Naive Bayes", "#44AA99", "-", "p"),
        "Naive Bayes learns how often each class uses each word: the classic generative model.",
        classifier="linear",
        likelihood="sum",
    ),
    Candidate(
        PRETRAINED,
        Look("Pretrained", "#882255", "-", "*"),
        "Pretrained is a published encoder, fine-tuned to predict the label.",
        plan="encoder:add",
        private=True,
    ),
)
CANDIDATES = {candidate.name: candidate for candidate in _REGISTERED}
MODELS = {**SCORINGS, **CANDIDATES, GIVEN: Scoring(GIVEN, Look("The model", "#4477AA"), "")}


def label(name: object) -> str:
    return MODELS[str(name)].look.label


def is_own_model(name: str) -> bool:
    """False for a second scoring of another line's model, which predicts the same."""
    return PARADIGM_OF.get(name, name) == name
