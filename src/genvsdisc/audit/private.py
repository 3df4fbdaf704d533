"""An audit with an epsilon: its settings, and what its page and its model's card promise."""

import shlex
from collections.abc import Mapping, Sequence
from decimal import ROUND_CEILING, Context
from pathlib import Path

from genvsdisc.audit.candidates import FROZEN
from genvsdisc.config.overlays import merge
from genvsdisc.config.settings import PRIVATE_RECIPE, Settings
from genvsdisc.store.specs.execution import OwnDataset
from genvsdisc.store.specs.training import DEFAULT_RECIPE
from genvsdisc.system import as_typed

FIELDS = ("epsilon", "epsilon_spent", "delta", "epsilon_audited", "epsilon_ceiling")
Promise = Mapping[str, float]  # by those names
LAST_WEIGHTS = {"keep": "last", "patience": None}  # validation rows must not pick the checkpoint


def settings_for(settings: Settings, size: str) -> Settings:
    """Each chosen recipe is laid over the private one, and the audit's epsilon over both."""
    dp = {"dp": {"epsilon": settings.audit.epsilon}} | LAST_WEIGHTS
    recipes = {
        f"private_{name}": {
            paradigm: merge(merge(changes, settings.overlay(name, size).get(paradigm, {})), dp)
            for paradigm, changes in settings.overlay(PRIVATE_RECIPE, size).items()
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


def command(own: OwnDataset, pretrained: Sequence[str] = ()) -> str | None:
    """The private audit of this file, to be pasted where the user typed their own command."""
    if own.path is None or not own.path.is_file():
        return None
    flags = [("text", own.text), ("label", own.label), ("encoding", own.encoding)]
    flags += [("group", column) for column in own.groups]
    flags += [("pretrained", as_typed(x) if Path(x).is_dir() else x) for x in pretrained]
    flags += [("test", as_typed(own.test))] if own.test else []
    file = as_typed(own.path)
    words = ["genvsdisc", "audit", f"./{file}" if file.startswith("-") else file]
    words += [f"--{flag}={value}" for flag, value in flags if value]
    return shlex.join([*words, "--epsilon", "8", "--out", "private-audit"])


def choice(names: Sequence[str]) -> str:
    """It rests on no row. A choice by accuracy would reveal something of every model's rows, so
    the models would have to share one epsilon."""
    return FROZEN if FROZEN in names else names[0]


def _covers(epsilon: float) -> str:
    return (
        "So the model is nearly the same whether any one row is present in training or absent, "
        f"with a blank in its place. For a row that is changed to another, ε is at most "
        f"{2 * epsilon:g}, and δ is 1 + exp(ε) times as large. Each copy of a text is a row "
        "of its own. The names of the classes, the number of rows that have a text and a label, "
        "and which encoder suits the file's language count as public."
    )


def _delta(value: float) -> str:
    """To two digits. It is rounded up, since a smaller one would promise too much."""
    return f"{Context(2, ROUND_CEILING).create_decimal(repr(value)):.1e}"


def remarks(promises: Mapping[str, Promise], name: str, title: str) -> list[str]:
    promise, found = promises[name], ""
    if "epsilon_audited" in promise:
        found = (
            f" As a check, an attack with canaries on {title} showed an ε of at least "
            f"{promise['epsilon_audited']:.2f}, which is within that promise. With no noise, it "
            f"would show up to {promise['epsilon_ceiling']:.1f}."
        )
        if promise["epsilon_ceiling"] <= promise["epsilon"]:
            found += " So at this ε, that check cannot fail."
    return [
        f"Every model here was trained with differential privacy, at ε = {promise['epsilon']:g} "
        f"and δ ≤ {_delta(max(each['delta'] for each in promises.values()))}. "
        f"{_covers(promise['epsilon'])}{found}",
        "That ε is for each model: if you release several, or train again and release both, their "
        "budgets add up. It covers all of the exported folder. This audit's "
        "own figures and files, and the store, are as private as the data.",
    ]


def broken(promises: Mapping[str, Promise]) -> list[str]:
    """The models whose canaries refute their epsilon."""
    return [name for name, x in promises.items() if x.get("epsilon_audited", 0) > x["epsilon"]]


def refusal(title: str) -> str:
    return (
        f"The audited ε of {title} exceeds the promised one, so it is neither recommended "
        "nor exported. Chance does that to at most 1 sound run in 20. Train again with another "
        "seed (--config seeds=1), and report it as a fault if it recurs."
    )


def on_card(promise: Promise, *, fixed: bool) -> list[str]:
    """Only a `fixed` choice of model rests on no row."""
    chosen = "and no figure played a part in choosing the model"
    if not fixed:
        chosen = "unless this model was picked for its figures in the audit"
    return [
        f"It was trained and calibrated with differential privacy, at "
        f"ε = {promise['epsilon']:g} and δ = {_delta(promise['delta'])}. "
        f"{_covers(promise['epsilon'])}",
        f"All of this folder may be published: that ε covers every file in it, {chosen}. So this "
        "card has no measured figure.",
    ]
