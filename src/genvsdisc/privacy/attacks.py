"""The six attacks of the membership paper (section 4 and appendix B.2)."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier

from genvsdisc.errors import UserError
from genvsdisc.plan.specs import AttackSettings
from genvsdisc.privacy import roc
from genvsdisc.privacy.crossfit import Ints, assign_folds, cross_fit
from genvsdisc.privacy.exposure import exposed, log_entropy, log_odds
from genvsdisc.privacy.roc import Bools, Floats

FPRS = (0.1, 0.01, 0.001)
LEARNED = ("gbm_probs", "gbm_logits")
FLOAT32_SAFE = 1e30
PAPER_SETTINGS = AttackSettings(
    likelihood="mean", folds=5, trees=100, depth=3, learning_rate=0.1, max_rows=20_000
)


@dataclass(frozen=True)
class Outputs:
    """A model's answers for rows of known membership."""

    member: Bools  # (N,)
    label: Ints  # (N,)
    logits: Floats  # (N, K)
    prediction: Ints  # (N,)
    n_tokens: Ints | None = None  # (N,) if the logits are log-likelihoods summed over tokens

    def take(self, rows: Ints | Bools) -> "Outputs":
        return replace(self, **{name: a[rows] for name, a in vars(self).items() if a is not None})


@dataclass(frozen=True)
class Result:
    auroc: float
    auroc_ci: tuple[float, float]
    tpr_at_fpr: dict[str, float | None]
    attack_accuracy: float
    auroc_by_class: list[float | None]
    shuffled_auroc: float  # the control: the same attack, with membership dealt at random
    shuffled_auroc_ci: tuple[float, float]
    auroc_by_group: dict[str, float | None]
    curve: list[float | None]  # the TPR at each of `roc.CURVE_FPRS`


def attack_scores(
    logits: Floats, label: Ints, member: Bools, settings: AttackSettings
) -> dict[str, Floats]:
    """Each attack's score for each row, or a function of it that keeps the order."""
    odds = log_odds(logits)
    true = odds[np.arange(len(label)), label]
    one_hot = np.eye(logits.shape[1])[label]
    return {
        "max_prob": odds.max(1),
        "entropy": -log_entropy(odds),
        "ground_truth": true,
        "log_loss": true,  # -loss = log p(true label): the same order
        "gbm_probs": _gbm(np.hstack([odds, one_hot]), member, settings),
        "gbm_logits": _gbm(np.hstack([logits, one_hot]), member, settings),
    }


def _gbm(features: Floats, member: Bools, settings: AttackSettings) -> Floats:
    features = features.clip(-FLOAT32_SAFE, FLOAT32_SAFE)

    def fit_and_score(rest: Ints, held: Ints) -> Floats:
        model = GradientBoostingClassifier(
            n_estimators=settings.trees,
            max_depth=settings.depth,
            learning_rate=settings.learning_rate,
            random_state=0,
        )
        scores: Floats = model.fit(features[rest], member[rest]).decision_function(features[held])
        return scores

    return cross_fit(fit_and_score, member, assign_folds(member, settings.folds), settings.max_rows)


def run_attacks(
    outputs: Outputs,
    settings: AttackSettings,
    *,
    others: Mapping[str, Floats] = {},
    only_others: bool = False,
    groups: Mapping[str, Bools] = {},
) -> dict[str, Result]:
    """`others` are the scores of further attacks, which have not seen who is a member."""
    member, label = outputs.member, outputs.label
    if min(member.sum(), (~member).sum()) < 2:
        raise UserError(
            f"There are {member.sum()} members and {(~member).sum()} non-members. An attack needs "
            "at least 2 of each: give rows that the model was trained on, and rows that it was not."
        )
    logits = exposed(outputs.logits, outputs.n_tokens, settings.likelihood)
    # Seeded by the model's answers, so that the controls of different models are independent.
    seed = zlib.crc32(np.ascontiguousarray(logits.round(2) + 0.0).tobytes())
    shuffled = np.random.default_rng(seed).permutation(member)
    found, control = (
        {**({} if only_others else attack_scores(logits, label, side, settings)), **others}
        for side in (member, shuffled)
    )
    folds = assign_folds(member, settings.folds)

    def among(scores: Floats, rows: Bools) -> float | None:
        return (
            roc.auroc(scores[rows], member[rows]) if 0 < member[rows].sum() < rows.sum() else None
        )

    return {
        name: Result(
            auroc=roc.auroc(scores, member),
            auroc_ci=roc.auroc_interval(scores, member, cross_fitted=name in LEARNED),
            tpr_at_fpr={str(fpr): roc.tpr_at_fpr(scores, member, fpr) for fpr in FPRS},
            attack_accuracy=roc.held_out_accuracy(scores, member, folds),
            auroc_by_class=[among(scores, label == k) for k in range(logits.shape[1])],
            auroc_by_group={group: among(scores, rows) for group, rows in groups.items()},
            curve=roc.tprs_at(scores, member, roc.CURVE_FPRS),
            shuffled_auroc=roc.auroc(control[name], shuffled),
            shuffled_auroc_ci=roc.auroc_interval(
                control[name], shuffled, cross_fitted=name in LEARNED
            ),
        )
        for name, scores in found.items()
    }
