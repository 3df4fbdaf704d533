"""Table 4: recommendations, each by a stated rule on our results, with its evidence.

A model's leakage is the AUROC of the best attack on its logits or probabilities, where the best
is chosen on the mean over a paradigm and size, not model by model.
"""

from dataclasses import dataclass

import pandas as pd
from scipy import stats

from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.metrics.controls import MODEL
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table

Advice = tuple[str, str]  # the recommendation and its evidence
NOT_RUN = ("No recommendation.", "The models for it were not run.")
PAIR = ["dataset", "size", "n_train", "seed"]


@dataclass(frozen=True)
class Change:
    """A mean of paired differences, with its 95% t interval."""

    mean: float
    half: float
    pairs: int

    @classmethod
    def of(cls, after: pd.DataFrame, before: pd.DataFrame, on: list[str], value: str) -> "Change":
        paired = after.merge(before, on=on)
        change, count = paired[f"{value}_x"] - paired[f"{value}_y"], len(paired)
        half = stats.t.isf(0.025, count - 1) * change.sem() if count > 1 else float("inf")
        return cls(change.mean(), half, count)

    def choose(self, falls: str, unclear: str, rises: str) -> str:
        return unclear if abs(self.mean) <= self.half else falls if self.mean < 0 else rises

    def __str__(self) -> str:
        if self.pairs < 2:
            return f"{self.mean:+.3f} (one pair)"
        low, high = self.mean - self.half, self.mean + self.half
        return f"{self.mean:+.3f} ({low:+.3f} to {high:+.3f}, {self.pairs} pairs)"


def _best_attack(results: pd.DataFrame) -> pd.DataFrame:
    """One row per model."""
    if results.empty:
        return results
    means = results.groupby(["paradigm", "size", "attack"])["auroc"].mean()
    best = means.groupby(["paradigm", "size"]).idxmax()
    return results[pd.MultiIndex.from_frame(results[means.index.names]).isin(best)]


def _choices(models: pd.DataFrame) -> list[Advice]:
    """General use, privacy first, and what to avoid."""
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
        advice("Use", balance.idxmax(), "The highest F1 less AUROC"),
        advice("Use", useful["auroc"].idxmin(), "The least leakage"),
        avoid,
    ]


def _scaling(ar: pd.DataFrame) -> Advice:
    if len(sizes := ar["size"].unique()) < 2:
        return NOT_RUN
    last, first = (ar[ar["size"] == size] for size in (sizes[-1], sizes[0]))
    change = Change.of(last, first, ["dataset", "n_train", "seed"], "auroc")
    return (
        change.choose(
            "Larger AR models leak less.", "No clear effect of size.", "Audit AR again as it grows."
        ),
        f"AUROC from {sizes[0]} to {sizes[-1]}: {change}.",
    )


def _swap(
    after: pd.DataFrame, before: pd.DataFrame, do: str, avoid: str, f1: bool = True
) -> Advice:
    if after.merge(before, on=PAIR).empty:
        return NOT_RUN
    leakage, utility = (Change.of(after, before, PAIR, value) for value in ("auroc", "f1"))
    text = leakage.choose(do, "No clear gain.", avoid)
    if f1 and text == do:
        text += utility.choose(" It costs F1.", "", "")
    return text, f"AUROC {leakage}" + f"; F1 {utility}" * f1 + "."


def table4(results: pd.DataFrame) -> Drawing:
    plain, clipped = results[results["clip"].isna()], results[results["clip"].notna()]
    models, share = _best_attack(plain), clipped["clip"].iloc[0]
    ar, par = (models[models["paradigm"] == name] for name in ("ar", "par"))
    every = plain[plain["paradigm"] == "ar"]
    on_probabilities = [name for name, attack in ATTACKS.items() if attack.sees == "probabilities"]
    probabilities = _best_attack(every[every["attack"].isin(on_probabilities)])
    # Before and after clipping, the best attack is chosen on the same models.
    after = clipped[clipped["paradigm"] == "ar"]
    before = every.merge(after[PAIR].drop_duplicates())
    general, private, risky = _choices(models)
    advice = {
        "General applications": general,
        "Privacy-critical systems": private,
        "High-risk scenarios": risky,
        "Scaling AR": _scaling(ar),
        "P-AR in place of AR": _swap(par, ar, "Use P-AR, in one pass.", "Keep AR."),
        "AR without its logits": _swap(
            probabilities, ar, "Expose probabilities only.", "No gain.", f1=False
        ),
        f"Clipping AR at {share:g}": _swap(
            _best_attack(after), _best_attack(before), "Clipping helps.", "Do not clip."
        ),
    }
    rows = [[scenario, *texts] for scenario, texts in advice.items()]
    header = ["Scenario", "Recommendation", "Evidence"]
    table = Table("Recommendations from our results.", header, [Block("", rows)], prose=True)
    return table_drawing(
        table,
        results,
        f"From {len(plain.drop_duplicates(MODEL)):,} classifiers, pooled over training sizes.",
        "AUROC is that of the best attack for each paradigm and size. One is recommended for use "
        "only if at least half of its models beat the majority class; the first three rows compare "
        "means, with no test. Changes are paired, with 95% t intervals.",
    )
