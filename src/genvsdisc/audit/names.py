"""How each model of an audit is named, described and drawn."""

from genvsdisc.models.registry import PARADIGM_OF, SCORINGS, Look, Scoring

BASELINES = ("tfidf", "naive_bayes")
PRETRAINED, GIVEN = "pretrained", "model"
_OTHERS = (
    Scoring(
        "tfidf",
        Look("TF-IDF", "#222222", "--", "X"),
        "TF-IDF is logistic regression on weighted counts of words and pairs of words: the classic "
        "discriminative model.",
    ),
    Scoring(
        "naive_bayes",
        Look("Naive Bayes", "#44AA99", "-", "p"),
        "Naive Bayes learns how often each class uses each word: the classic generative model.",
    ),
    Scoring(
        PRETRAINED,
        Look("Pretrained", "#882255", "-", "*"),
        "Pretrained is a published encoder, fine-tuned to predict the label.",
    ),
    Scoring(GIVEN, Look("The model", "#4477AA"), ""),
)
MODELS = SCORINGS | {scoring.name: scoring for scoring in _OTHERS}


def label(name: object) -> str:
    return MODELS[str(name)].look.label


def is_own_model(name: str) -> bool:
    """False for a second scoring of another line's model, which predicts the same."""
    return PARADIGM_OF.get(name, name) == name
