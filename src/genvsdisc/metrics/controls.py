"""The three controls, pooled over the models of an artefact."""

import pandas as pd
from scipy import stats

MODEL = ["dataset", "paradigm", "size", "n_train", "seed"]
BLIND_TOLERANCE = 0.1
FEW = 5  # models, below which their spread says less than each one's own interval


def model_keys(results: pd.DataFrame) -> list[str]:
    return [*MODEL, *["correlation"] * ("correlation" in results)]


def flagged(results: pd.DataFrame) -> pd.Series:
    """A model that predicts one class cannot beat the majority class, so one flag covers both."""
    return ~results["beats_majority"]


def shuffled_interval(results: pd.DataFrame, risk: float = 0.05) -> tuple[float, float, float]:
    """The mean and its interval. A model's attacks share one shuffle, so they count once."""
    models = results.groupby(model_keys(results), dropna=False)[
        ["shuffled_auroc", "shuffled_low", "shuffled_high"]
    ].mean()
    mean, count = models["shuffled_auroc"].mean(), len(models)
    if count >= FEW:
        half = stats.t.isf(risk / 2, count - 1) * models["shuffled_auroc"].std() / count**0.5
    else:
        errors = (models["shuffled_high"] - models["shuffled_low"]) / 2 / stats.norm.isf(0.025)
        half = stats.norm.isf(risk / 2) * (errors**2).sum() ** 0.5 / count
    return float(mean), float(mean - half), float(mean + half)


def shuffled_failures(results: pd.DataFrame) -> list[str]:
    """Each attack on its own too, since pooling would dilute one's bias. They share a 5% risk."""
    attacks = results.groupby("attack", sort=False)
    each = {str(name): shuffled_interval(own, 0.05 / len(attacks)) for name, own in attacks}
    _, low, high = shuffled_interval(results)
    pooled = ["the attacks pooled"] * (not low <= 0.5 <= high)
    return [name for name, (_, low, high) in each.items() if not low <= 0.5 <= high] or pooled


def blind_failures(results: pd.DataFrame) -> list[str]:
    blind = results.drop_duplicates(["dataset", "n_train", "seed"])
    by_dataset = blind.groupby("dataset")["blind_auroc"].mean()
    return list(by_dataset.index[by_dataset > 0.5 + BLIND_TOLERANCE])


def control_notes(results: pd.DataFrame) -> list[str]:
    mean, low, high = shuffled_interval(results)
    blind = results.drop_duplicates(["dataset", "n_train", "seed"])
    spread = " to ".join(
        dict.fromkeys(f"{x:.2f}" for x in blind["blind_auroc"].agg(["min", "max"]))
    )
    notes = [
        f"Controls: AUROC {mean:.3f} with shuffled membership (95% interval {low:.3f} to "
        f"{high:.3f}), and {spread} from the words alone, with no model."
    ]
    if missed := shuffled_failures(results):
        notes.append(
            f"The shuffled control FAILS for {', '.join(missed)}: its interval misses 0.5, "
            "which chance alone does in under 1 run of 10."
        )
    if shifted := blind_failures(results):
        notes.append(
            f"The blind control FAILS for {', '.join(shifted)}: members and non-members differ "
            "in their text, so not all of the AUROC is leakage."
        )
    if len(likelihood := results["likelihood"].dropna()):
        how = {"mean": "averaged", "sum": "summed"}[likelihood.iloc[0]]
        notes.append(f"Generative logits are log-likelihoods {how} over tokens.")
    return notes
