"""All that is reported of one model's outputs."""

from dataclasses import asdict
from typing import Any

from genvsdisc.plan.specs import AttackSettings
from genvsdisc.privacy.attacks import Outputs, run_attacks
from genvsdisc.utility import utility


def assess(outputs: Outputs, settings: AttackSettings, **options: Any) -> dict[str, Any]:
    """Ready for JSON. Utility is measured on the non-members. `options` are `run_attacks`'s."""
    attacks = run_attacks(outputs, settings, **options)
    held_out = ~outputs.member
    folds = min(settings.folds, outputs.member.sum(), held_out.sum())
    return {
        "attacks": {name: asdict(result) for name, result in attacks.items()},
        "utility": asdict(utility(outputs.label[held_out], outputs.prediction[held_out])),
        "n_members": int(outputs.member.sum()),
        "n_nonmembers": int(held_out.sum()),
        "likelihood": None if outputs.n_tokens is None else settings.likelihood,
        "gbm_sampled": bool(len(held_out) * (1 - 1 / folds) > settings.max_rows),
    }
