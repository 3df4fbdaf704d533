"""Reduces the results of all attacks to one row for each model: that of the strongest attack."""

import pandas as pd

from genvsdisc.metrics.blocks import DEVIATIONS
from genvsdisc.metrics.controls import model_keys
from genvsdisc.models.registry import PARADIGM_OF

TPR = "tpr_at_0.01"
EPSILONS = ["epsilon", "epsilon_audited", "epsilon_ceiling"]
SETTING = ["dataset", "size", "n_train", "paradigm", "recipe"]  # its models differ only in seed
# Each measure of leakage has its own strongest attack, which supplies these columns as well.
COMPANIONS = {TPR: ["tpr_low", "tpr_high"], "auroc_rare": ["auroc_rare" + DEVIATIONS]}


def attack_rows(results: pd.DataFrame) -> pd.DataFrame:
    """With `strongest`, which marks the attack of highest AUROC, and with the columns of DP."""
    rows = results[results["attack"].notna()].dropna(axis=1, how="all")
    always = [*EPSILONS, TPR, *COMPANIONS[TPR], "likelihood"]  # even if they are empty
    rows = rows.reindex(columns=list(dict.fromkeys([*rows, *always])))
    return rows.assign(strongest=is_best(rows, "auroc")).astype({"learned": bool, TPR: float})


def is_best(rows: pd.DataFrame, value: str) -> pd.Series:
    """Marks, in each setting, the attack and scoring with the highest mean over seeds. An attacker
    knows the recipe, but cannot know which attack will be lucky with one seed."""
    rows = rows.assign(scoring=rows["paradigm"], paradigm=rows["paradigm"].replace(PARADIGM_OF))
    attack = rows.assign(mean=rows[value].astype(float)).groupby([*SETTING, "scoring", "attack"])
    rows = rows.assign(mean=attack["mean"].transform("mean").fillna(0), number=attack.ngroup())
    best = rows.groupby(SETTING)["mean"].transform("idxmax")
    return rows["number"] == rows.loc[best, "number"].to_numpy()


def by_model(rows: pd.DataFrame) -> pd.DataFrame:
    """From `attack_rows`. A model's scorings all predict the same, so they share its accuracy."""
    keyed = rows.assign(paradigm=rows["paradigm"].replace(PARADIGM_OF))
    keyed = keyed.set_index(model_keys(rows))
    models = keyed[rows["strongest"].to_numpy()].copy()
    for value, companions in COMPANIONS.items():
        if value in rows:
            best = keyed[is_best(rows, value).to_numpy()]
            models[[value, *companions]] = best.reindex(columns=[value, *companions])
    return models.reset_index()


def note(rows: pd.DataFrame) -> str:
    """Choosing the best of several attacks flatters it. The shuffled control shows by how much."""
    chance = rows.loc[is_best(rows, "shuffled_auroc"), "shuffled_auroc"].mean()
    public = rows["attack"].str.contains("public").any()
    return (
        "Leakage is that of the attack with the highest mean over seeds, chosen for each data set, "
        f"recipe and measure{', among them those that know the public model' * int(public)}. With "
        f"shuffled membership, the same choice gives an AUROC of {chance:.3f}. The attacks see the "
        "logits and not the weights, and use no reference models."
    )
