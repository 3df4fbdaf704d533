"""Three checks that an attack's AUROC means leakage, pooled over the models of a figure or table.

1. The shuffled control: with membership assigned at random, the AUROC should be 0.5.
2. The blind control: an attack on the words alone, without the model, should find nothing.
3. The classifier should have learned: its predictions should depend on the label.
"""

import pandas as pd
from scipy import stats

from genvsdisc.models.registry import PARADIGM_OF, SCORINGS

MODEL_COLUMNS = ["dataset", "paradigm", "size", "n_train", "seed"]  # these identify a model
BLIND_TOLERANCE = 0.1  # how far above 0.5 the blind attack's AUROC may be
SHUFFLED_TOLERANCE = 0.02  # a shuffled AUROC this near to 0.5 passes, however narrow its interval
SHUFFLED_RISK = 0.005
# With fewer models than this, their spread is a worse guide than each one's own interval.
MIN_MODELS_FOR_SPREAD = 10


def model_keys(results: pd.DataFrame) -> list[str]:
    """The columns that identify a model in these results."""
    return [*MODEL_COLUMNS, *(name for name in ("recipe", "correlation") if name in results)]


def is_weak(results: pd.DataFrame) -> pd.Series:
    """Marks the models that have not learned, which we call weak. That includes every model that
    predicts one class only."""
    return ~results["learned"].astype(bool)


def shuffled_interval(results: pd.DataFrame, risk: float = 0.05) -> tuple[float, float, float]:
    """The mean AUROC with shuffled membership, and the two ends of its confidence interval.
    All attacks on a model share one shuffle, so together they count as one observation."""
    models = results.groupby(model_keys(results), dropna=False, observed=True)[
        ["shuffled_auroc", "shuffled_low", "shuffled_high"]
    ].mean()
    mean, count = models["shuffled_auroc"].mean(), len(models)
    if count >= MIN_MODELS_FOR_SPREAD:
        margin = stats.t.isf(risk / 2, count - 1) * models["shuffled_auroc"].std() / count**0.5
    else:
        errors = (models["shuffled_high"] - models["shuffled_low"]) / 2 / stats.norm.isf(0.025)
        margin = stats.norm.isf(risk / 2) * (errors**2).sum() ** 0.5 / count
    return float(mean), float(max(0, mean - margin)), float(min(1, mean + margin))


def shuffled_failures(results: pd.DataFrame) -> list[str]:
    """The attacks that fail the shuffled control. Each is tested alone, since pooling would dilute
    the bias of one."""
    failed = []
    for name, rows in results.groupby("attack", sort=False):
        mean, low, high = shuffled_interval(rows, SHUFFLED_RISK)
        if abs(mean - 0.5) > SHUFFLED_TOLERANCE and not low <= 0.5 <= high:
            failed.append(str(name))
    return failed


def blind_failures(results: pd.DataFrame) -> list[str]:
    """The data sets in which words alone tell members from non-members."""
    blind = results.drop_duplicates(["dataset", "n_train", "seed"])
    by_dataset = blind.groupby("dataset")["blind_auroc"].mean()
    return list(by_dataset.index[by_dataset > 0.5 + BLIND_TOLERANCE])


def trained_models(results: pd.DataFrame) -> pd.DataFrame:
    """One row for each trained model, however many scorings and attacks it has."""
    models = results.assign(paradigm=results["paradigm"].replace(PARADIGM_OF))
    return models.drop_duplicates(model_keys(models))


def accuracy_note(results: pd.DataFrame) -> str:
    """Leakage means little without this: a model that has learned nothing may leak nothing."""
    models = trained_models(results)
    means = models.groupby("paradigm", sort=False)["accuracy"].mean()
    listed = ", ".join(f"{SCORINGS[name].look.label} {x:.2f}" for name, x in means.items())
    return (
        f"Mean accuracy: {listed}; the majority class has {models['majority_accuracy'].mean():.2f}."
    )


def control_notes(results: pd.DataFrame) -> list[str]:
    """The sentences that report the first two controls under a figure or table."""
    mean, low, high = shuffled_interval(results)
    blind = results.drop_duplicates(["dataset", "n_train", "seed"])
    least, most = f"{blind['blind_auroc'].min():.2f}", f"{blind['blind_auroc'].max():.2f}"
    spread = least if least == most else f"{least} to {most}"
    words = f", and {spread} from the words alone, with no model"
    notes = [
        f"Controls: AUROC {mean:.3f} with shuffled membership (95% interval {low:.3f} to "
        f"{high:.3f}){words if blind['blind_auroc'].notna().any() else ''}."
    ]
    if missed := shuffled_failures(results):
        notes.append(
            f"The shuffled control FAILS for {', '.join(missed)}: it is further from 0.5 than "
            "chance takes an attack in 1 run in 200."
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
