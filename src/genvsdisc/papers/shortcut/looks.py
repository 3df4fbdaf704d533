"""The labels and colours of the toy models. Each is drawn like the text model it stands for."""

from dataclasses import replace

from genvsdisc.models.registry import Look
from genvsdisc.plotting import style

LOOKS = style.LOOKS | {
    "mlp": replace(style.LOOKS["disc"], label="MLP"),
    "made": replace(style.LOOKS["ar"], label="MADE"),
    "disc_transformer": replace(style.LOOKS["disc"], label="Discriminative"),
    "ar_transformer": replace(style.LOOKS["ar"], label="Autoregressive"),
    "bayes": Look("Bayes-optimal", "#555555", ":", "x"),
    "made_mixture": Look("MADE, two Gaussians", "#009988", "-", "^"),
    "naive_bayes": Look("Gaussian naive Bayes", "#88CCEE", ":", "d"),
    "core_only": Look("Ignoring the shortcut", "#AAAAAA", "--", "+"),
}


def model_label(name: object) -> str:
    return LOOKS[str(name)].label
