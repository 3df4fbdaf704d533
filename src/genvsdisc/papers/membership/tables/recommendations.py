"""Table 4: recommendations, each derived from our results by a stated rule, with its evidence.

A model's leakage is the AUROC of the best attack on its logits or probabilities. The best attack is
chosen by its mean over all models of a paradigm and size, and not for each model separately.
"""

import pandas as pd

from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.metrics.controls import MODEL_COLUMNS
from genvsdisc.metrics.intervals import Estimate, paired_change
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

Advice = tuple[str, str]  # the recommendation and its evidence
NOT_RUN = ("No recommendation.", "The models for it were not run.")
PAIR = ["dataset", "size", "n_train", "seed"]  # two results are paired if they agree in these


def _choose(change: Estimate, falls: str, unclear: str, rises: str) -> str:
    """Picks the text that describes a change. It is unclear if its interval includes 0."""
    if abs(change.effect) <= change.margin():
        return unclear
    return falls if change.effect < 0 else rises


def _spelt(change: Estimate) -> str:
    low, high = change.interval()
    return f"{change.effect:+.3f} ({low:+.3f} to {high:+.3f})"


def _best_attack(results: pd.DataFrame) -> pd.DataFrame:
    """Keeps only the best attack of each paradigm and size, which leaves one row per model."""
    if results.empty:
        return results
    means = results.groupby(["paradigm", "size", "attack"])["auroc"].mean()
    best = means.groupby(["paradigm", "size"]).idxmax()
    return results[pd.MultiIndex.from_frame(results[means.index.names]).isin(best)]


def _model_advice(models: pd.DataFrame) -> list[Advice]:
    """The paradigm and size to use in general, those to use for privacy, and those to avoid."""
    table = models.groupby(["paradigm", "size"], sort=False)[
        ["auroc", "f1", "beats_majority"]
    ].mean()

    def advice(verb: str, choice: tuple[str, str], rule: str) -> Advice:
        row = table.loc[choice]
        return (
            f"{verb} {style.label(choice[0])}, {style.size(choice[1]).lower()}.",
            f"{rule}: AUROC {row['auroc']:.3f}, F1 {row['f1']:.3f}.",
        )

    if len(table) < 2:
        return [NOT_RUN] * 3
    avoid = advice("Avoid", table["auroc"].idxmax(), "The most leakage")
    useful = table[table["beats_majority"] >= 0.5]
    if useful.empty:
        return [("No recommendation.", "No kind of model beats the majority class.")] * 2 + [avoid]
    balance = useful["f1"] - useful["auroc"].clip(lower=0.5)
    return [
        advice("Use", balance.idxmax(), "The highest F1 minus AUROC"),
        advice("Use", useful["auroc"].idxmin(), "The least leakage"),
        avoid,
    ]


def _scaling_advice(ar: pd.DataFrame) -> Advice:
    if len(sizes := ar["size"].unique()) < 2:
        return NOT_RUN
    smallest, largest = ar[ar["size"] == sizes[0]], ar[ar["size"] == sizes[-1]]
    change = paired_change(largest, smallest, ["dataset", "n_train", "seed"], "auroc")
    return (
        _choose(
            change,
            "Larger AR models leak less.",
            "No clear effect of size.",
            "Audit AR again as it grows.",
        ),
        f"AUROC from {sizes[0]} to {sizes[-1]}: {_spelt(change)}.",
    )


def _change_advice(
    after: pd.DataFrame, before: pd.DataFrame, do: str, avoid: str, with_f1: bool = True
) -> Advice:
    """Advises `do` if leakage falls from `before` to `after`, and `avoid` if it rises."""
    if after.merge(before, on=PAIR).empty:
        return NOT_RUN
    leakage = paired_change(after, before, PAIR, "auroc")
    text = _choose(leakage, do, "No clear gain.", avoid)
    if not with_f1:
        return text, f"AUROC {_spelt(leakage)}."
    f1 = paired_change(after, before, PAIR, "f1")
    if text == do:
        text += _choose(f1, " It costs F1.", "", "")
    return text, f"AUROC {_spelt(leakage)}; F1 {_spelt(f1)}."


def table4(results: pd.DataFrame) -> Drawing:
    plain, clipped = results[results["clip"].isna()], results[results["clip"].notna()]
    models, share = _best_attack(plain), clipped["clip"].iloc[0]
    ar, par = models[models["paradigm"] == "ar"], models[models["paradigm"] == "par"]
    ar_attacks = plain[plain["paradigm"] == "ar"]
    on_probabilities = [name for name, attack in ATTACKS.items() if attack.sees == "probabilities"]
    probabilities = _best_attack(ar_attacks[ar_attacks["attack"].isin(on_probabilities)])
    # Before and after clipping, the best attack is chosen on the same models.
    after = clipped[clipped["paradigm"] == "ar"]
    before = ar_attacks.merge(after[PAIR].drop_duplicates())
    general, private, risky = _model_advice(models)
    advice = {
        "General applications": general,
        "Privacy-critical systems": private,
        "High-risk scenarios": risky,
        "Scaling AR": _scaling_advice(ar),
        "P-AR in place of AR": _change_advice(par, ar, "Use P-AR, in one pass.", "Keep AR."),
        "AR without its logits": _change_advice(
            probabilities, ar, "Expose probabilities only.", "No gain.", with_f1=False
        ),
        f"Clipping AR at {share:g}": _change_advice(
            _best_attack(after), _best_attack(before), "Clipping helps.", "Do not clip."
        ),
    }
    rows = [[scenario, *texts] for scenario, texts in advice.items()]
    header = ["Scenario", "Recommendation", "Evidence"]
    table = Table("Recommendations from our results.", header, [Block("", rows)], prose=True)
    classifiers = len(plain.drop_duplicates(MODEL_COLUMNS))
    return table_drawing(
        table,
        results,
        f"From {classifiers:,} classifiers, pooled over training sizes.",
        "AUROC is that of the best attack for each paradigm and size. These are recommended only "
        "if at least half of their models beat the majority class. The first three rows compare "
        "means, with no test. The others give paired changes, with 95% intervals.",
    )
