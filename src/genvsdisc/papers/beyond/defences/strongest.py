"""Reduces the results of all attacks to one row for each model: that of the strongest attack."""

import pandas as pd

from genvsdisc.metrics.blocks import DEVIATIONS
from genvsdisc.metrics.controls import model_keys
from genvsdisc.models.registry import PARADIGM_OF, PARADIGMS

TPR = "tpr_at_0.01"
EPSILONS = ["epsilon", "epsilon_audited", "epsilon_ceiling"]
# Each further measure of leakage has its own attack: its columns, and the names that they get.
SUPPLIED = {
    "strongest_tpr": {name: name for name in (TPR, "tpr_low", "tpr_high")},
    "strongest_probabilities": {
        "auroc_rare" + x: "auroc_rare_probabilities" + x for x in ("", DEVIATIONS)
    },
}
# Of a model's scorings, the one with likelihoods gives an attacker all that the other does.
FULLEST = [info.likelihood_scoring or info.name for info in PARADIGMS.values()]


def attack_rows(results: pd.DataFrame) -> pd.DataFrame:
    """With `strongest`, which marks the row of that attack, and with the columns of DP."""
    rows = results[results["attack"].notna()].dropna(axis=1, how="all")
    always = [*EPSILONS, *SUPPLIED["strongest_tpr"], "likelihood"]  # even if they are empty
    rows = rows.reindex(columns=list(dict.fromkeys([*rows, *always])))
    strongest = (rows["attack"] == "strongest") & rows["paradigm"].isin(FULLEST)
    return rows.assign(strongest=strongest).astype({"learned": bool, TPR: float})


def by_model(rows: pd.DataFrame) -> pd.DataFrame:
    """From `attack_rows`. A model's scorings all predict the same, so they share its accuracy."""
    rows = rows[rows["paradigm"].isin(FULLEST)]
    keyed = rows.assign(paradigm=rows["paradigm"].replace(PARADIGM_OF)).set_index(model_keys(rows))
    models = keyed[keyed["strongest"]].copy()
    for attack, columns in SUPPLIED.items():
        if next(iter(columns)) in rows:
            own = keyed[keyed["attack"] == attack].reindex(columns=list(columns))
            models[list(columns.values())] = own
    return models.assign(attack=models["chosen"]).reset_index()


def note(rows: pd.DataFrame) -> str:
    public = " Some know the public model." if rows["attack"].str.contains("public").any() else ""
    return (
        "Leakage is that of the strongest attack, chosen for each model and measure on other rows "
        "than those that it scores. The attacks see the logits and not the weights, and use no "
        f"reference models.{public}"
    )
