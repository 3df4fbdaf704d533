"""An audit with an epsilon: its settings, and what its page and its model's card promise."""

import shlex
from collections.abc import Mapping
from decimal import ROUND_CEILING, Context
from pathlib import Path

from genvsdisc.audit.names import label
from genvsdisc.config.settings import PRIVATE_RECIPE, Settings, merge
from genvsdisc.store.specs.execution import OwnDataset
from genvsdisc.store.specs.training import DEFAULT_RECIPE

FIELDS = ("epsilon", "epsilon_spent", "delta", "epsilon_audited", "epsilon_ceiling")
Promise = Mapping[str, float]  # by those names
COVERS = (
    "That bounds what the weights reveal of any one training row's text and label. The names of "
    "the classes, the number of rows and their split by position count as public."
)


def settings_for(settings: Settings) -> Settings:
    """Each chosen recipe is laid over the private one, and the audit's epsilon over both."""
    overlays, dp = settings.overlays, {"dp": {"epsilon": settings.audit.epsilon}}
    recipes = {
        f"private_{name}": {
            paradigm: merge(merge(changes, overlays[name].get(paradigm, {})), dp)
            for paradigm, changes in overlays[PRIVATE_RECIPE].items()
        }
        for name in settings.subset.recipe or (DEFAULT_RECIPE,)
    }
    changes = {
        "recipes": recipes,
        "subset": settings.subset.model_copy(update={"recipe": tuple(recipes)}),
        # The tokenizer is public, and privacy needs every row that it can get.
        "roles": settings.roles.model_copy(update={"tokenizer": 0, "population": 0}),
    }
    return settings.model_copy(update=changes)


def command(own: OwnDataset, settings: Settings) -> str:
    """The audit of this file, for advice that adds --epsilon. It names no folder."""
    words = ["genvsdisc", "audit", own.path.name if own.path else "FILE"]
    flags = [("text", own.text), ("label", own.label), ("encoding", own.encoding)]
    flags += [("group", column) for column in own.groups]
    for size in settings.subset.sizes:
        if models := settings.models[size].pretrained:
            names = dict.fromkeys(name for _, name in models)
            flags += [("pretrained", Path(x).name if Path(x).is_dir() else x) for x in names]
    return shlex.join([*words, *(f"--{flag}={value}" for flag, value in flags if value)])


def _delta(value: float) -> str:
    """To two digits. It is rounded up, since a smaller one would promise too much."""
    return f"{Context(2, ROUND_CEILING).create_decimal(repr(value)):.1e}"


def remarks(promises: Mapping[str, Promise], choice: str | None) -> list[str]:
    name = choice or next(iter(promises))
    promise, found = promises[name], ""
    if "epsilon_audited" in promise:
        found = (
            f" As a check, an attack with canaries gave the ε of {label(name)} a lower bound of "
            f"{promise['epsilon_audited']:.2f}; the most that it could give is "
            f"{promise['epsilon_ceiling']:.1f}."
        )
    return [
        f"Every model here was trained with DP-SGD, at ε = {promise['epsilon']:g} and δ ≤ "
        f"{_delta(max(each['delta'] for each in promises.values()))}. {COVERS}{found}",
        "That ε is for each model: if you release several, or train again and release both, their "
        "budgets add up. It does not cover the validation rows, the held-out rows, or this "
        "audit's own figures, files and recommendation. Keep those as private as the data.",
    ]


def broken(promises: Mapping[str, Promise]) -> list[str]:
    """The models whose canaries refute their epsilon."""
    return [name for name, x in promises.items() if x.get("epsilon_audited", 0) > x["epsilon"]]


def refusal(name: str) -> str:
    return (
        f"The audited ε of {label(name)} exceeds the promised one, so it is neither recommended "
        "nor exported. Chance does that to at most 1 sound run in 20. Train again with another "
        "seed (--config seeds=1), and report it as a fault if it recurs."
    )


def on_card(promise: Promise) -> str:
    return (
        f"It was trained with DP-SGD, at ε = {promise['epsilon']:g} and δ = "
        f"{_delta(promise['delta'])}. {COVERS} It does not cover the validation rows, or the "
        "figures on this card: remove the card before you publish the model."
    )
