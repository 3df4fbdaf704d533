"""All that is reported of one model's outputs."""

from dataclasses import asdict
from typing import Any

from genvsdisc.plan.specs import AttackSettings
from genvsdisc.privacy.attacks import PAPER_SETTINGS, Outputs, run_attacks
from genvsdisc.privacy.channels import channel_scores
from genvsdisc.utility import utility

FURTHER = ("modified_entropy", "marginal", "joint")


def assess(
    outputs: Outputs, settings: AttackSettings, *, curves: bool = False, **options: Any
) -> dict[str, Any]:
    """Ready for JSON. Utility is measured on the non-members. `options` are `run_attacks`'s."""
    attacks = run_attacks(outputs, settings, **options)
    held_out = ~outputs.member
    folds = min(settings.folds, outputs.member.sum(), held_out.sum())
    return {
        "attacks": {
            name: {key: value for key, value in asdict(result).items() if curves or key != "curve"}
            for name, result in attacks.items()
        },
        "utility": asdict(utility(outputs.label[held_out], outputs.prediction[held_out])),
        "n_members": int(outputs.member.sum()),
        "n_nonmembers": int(held_out.sum()),
        "likelihood": None if outputs.n_tokens is None else settings.likelihood,
        "gbm_sampled": bool(len(held_out) * (1 - 1 / folds) > settings.max_rows),
    }


def assess_anyones(outputs: Outputs, likelihood: str) -> dict[str, Any]:
    """The paper's attacks at its own settings, and those others that need no reference model."""
    scores = channel_scores(outputs, likelihood)
    others = {name: scores[name] for name in FURTHER if name in scores}
    settings = PAPER_SETTINGS.model_copy(update={"likelihood": likelihood})
    return assess(outputs, settings, others=others)
