"""The registry of paradigms: what planning must know of each without importing torch."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ParadigmInfo:
    """The model itself is the class `Model` in `genvsdisc.paradigms.<name>`."""

    version: int  # raise it when the paradigm's numbers change
    tokenizer: Literal["bert", "gpt2"]
    scorings: tuple[str, ...]  # the ways to score one trained model
    head_share: float  # of tokens that pass through the vocabulary head; for cost estimates
    options: tuple[str, ...] = ()  # recipe fields that not every paradigm reads
    pass_per_class: bool = False  # in scoring; for cost estimates
    likelihoods: bool = False  # its last scoring gives log p(x, y)
    pretrainable: bool = True  # can start from the model that its tokenizer is named for


PARADIGMS = {
    "disc": ParadigmInfo(1, "bert", ("disc",), 0.0),
    "ar": ParadigmInfo(1, "gpt2", ("ar",), 1.0, ("prior",), pass_per_class=True, likelihoods=True),
    "par": ParadigmInfo(1, "gpt2", ("par", "par_kpass"), 1.0, ("label_weight",), likelihoods=True),
    "mlm": ParadigmInfo(1, "bert", ("mlm",), 0.18, ("label_weight", "mask_rate")),
    "diff": ParadigmInfo(
        1,
        "gpt2",
        ("diff",),
        0.5,
        ("label_weight", "noise"),
        pass_per_class=True,
        likelihoods=True,
        pretrainable=False,
    ),
}
WITH_LIKELIHOODS = tuple(name for name, info in PARADIGMS.items() if info.likelihoods)
# The paradigm that each scores. Only the first scoring of a model bears its paradigm's name.
SCORINGS = {scoring: name for name, info in PARADIGMS.items() for scoring in info.scorings}
