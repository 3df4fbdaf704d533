"""The papers' claims, each as a difference between paired results.

A step (column, a, b) pairs the rows that differ only in that column, and takes a less b. A second
step does the same to those differences. The wording is ours.
"""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

from genvsdisc.report.evidence import PLAIN


class End(Enum):
    """Of the values that a column has among the results."""

    LEAST = "least"
    MOST = "most"


LEAST, MOST = End.LEAST, End.MOST
Step = tuple[str, Any, Any]


@dataclass(frozen=True)
class Claim:
    text: str
    source: str
    evidence: str  # a kind in `evidence.KEYS`
    value: str
    steps: tuple[Step, ...]
    where: dict[str, Any] = field(default_factory=dict)
    expect: Literal["greater", "flat"] = "greater"
    tested_there: bool = True  # else the test is ours, and can neither reproduce nor contradict


def _family(paper: str, evidence: str, value: str, **usual: Any) -> Any:
    def claim(section: str, text: str, *steps: Step, **more: Any) -> Claim:
        own = more.pop("value", value)
        options = {name: more.pop(name) for name in ("expect", "tested_there") if name in more}
        stepped = {column for column, _, _ in steps}
        where = {key: x for key, x in usual.items() if key not in stepped} | more
        return Claim(text, f"{paper}, {section}", evidence, own, steps, where, **options)

    return claim


MEMBERSHIP, SHORTCUT = "Membership paper", "Shortcut paper"
UNMITIGATED = PLAIN | {"pretrained": False}
leak = _family(MEMBERSHIP, "attacks", "auroc", attack="gbm_logits", **UNMITIGATED)
divergence = _family(MEMBERSHIP, "divergences", "excess")
lda = _family(MEMBERSHIP, "lda", "auroc", prior=0.5, contaminated=False)
toy = _family(SHORTCUT, "mlp", "worst_group_accuracy", stopping="val_accuracy", matched=True)
tabular = _family(SHORTCUT, "transformer", "worst_group_accuracy", stopping="val_accuracy")
styled = _family(SHORTCUT, "styled", "worst_group_accuracy", correlation=MOST, n_train=MOST)
civil = _family(SHORTCUT, "civil", "worst_group_accuracy", groups="paper")
tracing = _family("Tracing notes", "tracing", "", mechanism="shrink")

AR_OVER_DISC, DISC_OVER_AR = ("paradigm", "ar", "disc"), ("paradigm", "disc", "ar")
LOGITS_OVER_PROBS, MLP_OVER_MADE = ("attack", "gbm_logits", "gbm_probs"), ("model", "mlp", "made")

# fmt: off
CLAIMS: tuple[Claim, ...] = (
    leak("abstract", "AR leaks more than DISC", AR_OVER_DISC),
    leak("abstract", "DIFF leaks more than DISC", ("paradigm", "diff", "disc")),
    leak("abstract", "Scoring every label leaks more than one pass of the same model",
         ("paradigm", "par_kpass", "par")),
    lda("section 3.2", "On few rows, LDA is more accurate than logistic regression",
        ("attack", "lda_prob", "lr_prob"), value="accuracy", n_train=LEAST),
    lda("section 3.2", "LDA's joint score leaks more than its posterior",
        ("attack", "lda_log_joint", "lda_prob")),
    lda("section 3.2", "More dimensions leak more", ("d", MOST, LEAST), attack="lda_log_joint"),
    lda("section 3.2", "With outliers, logistic regression is the more accurate",
        ("attack", "lr_prob", "lda_prob"), value="accuracy", contaminated=True),
    leak("section 5", "AR leaks more than MLM", ("paradigm", "ar", "mlm")),
    leak("section 5", "DIFF leaks more than MLM", ("paradigm", "diff", "mlm")),
    leak("section 5", "AR's logits leak more than its probabilities", LOGITS_OVER_PROBS,
         paradigm="ar"),
    leak("section 5", "DIFF's logits leak more than its probabilities", LOGITS_OVER_PROBS,
         paradigm="diff"),
    leak("section 5", "AR leaks more as it grows", ("size", MOST, LEAST), paradigm="ar"),
    leak("section 5", "With no early stopping, fewer rows leak more", ("n_train", LEAST, MOST),
         attack="log_loss", fixed_epochs=MOST),
    leak("section 6", "P-AR leaks less than AR", ("paradigm", "ar", "par")),
    divergence("section 6", "P-AR memorises its texts all the same", paradigm="par",
               score="marginal"),
    leak("section 6", "Clipping makes AR leak less", ("clip", 0, MOST), paradigm="ar"),
    leak("section 6", "Clipping costs AR utility", ("clip", 0, MOST), paradigm="ar", value="f1"),
    leak("section 6", "Temperature leaves the attack on logits as it is", ("temperature", MOST, 1),
         expect="flat"),
    leak("section 7", "DISC classifies better than AR", DISC_OVER_AR, value="f1"),
    leak("section 7", "AR leaks more than DISC at the least budget of passes", AR_OVER_DISC,
         queries=LEAST),
    leak("section 7", "Pretrained GPT-2 leaks more than pretrained BERT", AR_OVER_DISC,
         pretrained=True),
    toy("abstract", "MADE's worst group is worse than the MLP's", MLP_OVER_MADE),
    toy("section 4", "The objective causes that: it holds when both stop on their loss",
        MLP_OVER_MADE, stopping="val_loss", tested_there=False),
    toy("section 4", "Noise dimensions cost MADE more accuracy than the MLP", MLP_OVER_MADE,
        ("noise", MOST, LEAST), value="accuracy"),
    tabular("section 4", "The autoregressive transformer's worst group is the worse",
            ("model", "disc_transformer", "ar_transformer")),
    styled("abstract", "Under a style shortcut, P-AR's worst group is better than AR's",
           ("paradigm", "par", "ar")),
    styled("section 5", "Under a style shortcut, AR's worst group is worse than DISC's",
           DISC_OVER_AR),
    styled("section 5", "That gap widens with the correlation", DISC_OVER_AR,
           ("correlation", MOST, LEAST)),
    styled("section 5", "Their overall accuracy is about the same", DISC_OVER_AR, value="accuracy",
           expect="flat"),
    civil("section 5", "On CivilComments, AR's worst group is worse than DISC's", DISC_OVER_AR),
    civil("section 5", "On CivilComments, P-AR's worst group is better than AR's",
          ("paradigm", "par", "ar")),
    tracing("OUT", "A non-member's mean score is 0", value="out_mean", expect="flat"),
    tracing("OUT", "Its variance is below 2(d/n + α²d)", value="below_variance"),
    tracing("IN", "With no error, a member's mean score is d/n", value="in_excess",
            mechanism="exact", expect="flat"),
    tracing("IN", "Under the worst bounded error, it is above d(1 - α)/n", value="above_bound"),
)
# fmt: on
