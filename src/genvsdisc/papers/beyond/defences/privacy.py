"""The table of defences against leakage, each beside early stopping."""

import pandas as pd

from genvsdisc.attacks.registry import ATTACKS
from genvsdisc.metrics.controls import MODEL_COLUMNS, control_notes, is_weak
from genvsdisc.metrics.intervals import Estimate, paired_change
from genvsdisc.papers.beyond.defences import strongest
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, WEAK, WEAK_NOTE, mark_if_weak, mean
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table
from genvsdisc.store.specs.training import DEFAULT_RECIPE

EARLY_STOPPING = (DEFAULT_RECIPE, "one_epoch")
ACCURACY_TOLERANCE = 0.02
HEADER = [
    *("Recipe", "Accuracy", "AUROC", "TPR at 1%", "ε audited (ceiling)"),
    *("Beside", "Change in accuracy", "Change in AUROC", "Verdict"),
]


def verdict(accuracy: Estimate, auroc: Estimate) -> str:
    (least, most), (low, high) = accuracy.interval(), auroc.interval()
    if high < 0:
        if least > -ACCURACY_TOLERANCE:
            return "beats it"
        return "a trade" if most < 0 else "leaks less"
    if low > 0:
        return "a trade" if least > 0 else "leaks more"
    if least > 0:
        return "more accurate"
    return "less accurate" if most < 0 else "unclear"


def is_useless(models: pd.DataFrame) -> bool:
    """A constant answer leaks nothing, so low leakage is no merit in models that do no better."""
    gain = models["accuracy"] - models["majority_accuracy"]
    return bool(gain.mean() <= 0 or is_weak(models).mean() >= 0.5)


def _beside_early_stopping(models: pd.DataFrame, same_paradigm: pd.DataFrame) -> list[str]:
    stopped = same_paradigm[same_paradigm["recipe"].isin(EARLY_STOPPING)]
    if stopped.empty or models["recipe"].iloc[0] in EARLY_STOPPING:
        return [MISSING] * 4
    gaps = stopped.groupby("recipe")["accuracy"].mean() - models["accuracy"].mean()
    nearest = str(gaps.abs().idxmin())
    baseline = stopped[stopped["recipe"] == nearest]
    accuracy, auroc = (
        paired_change(models, baseline, MODEL_COLUMNS, value) for value in ("accuracy", "auroc")
    )
    judged = "not useful" if is_useless(models) else verdict(accuracy, auroc)
    return [nearest, accuracy.text(), auroc.text(), judged]


def _audited(models: pd.DataFrame) -> str:
    if models["epsilon_audited"].isna().all():
        return MISSING
    return f"{models['epsilon_audited'].max():.2f} ({models['epsilon_ceiling'].min():.1f})"


def _block(part: pd.DataFrame) -> Block:
    rows = []
    for paradigm, own in part.groupby("paradigm", sort=False):
        for recipe, models in own.groupby("recipe", sort=False):
            epsilon = models["epsilon"].max()
            promise = "" if pd.isna(epsilon) else f" (ε = {epsilon:g})"
            rows.append(
                [
                    f"{style.label(paradigm)}, {recipe}{promise}",
                    mark_if_weak(mean(models["accuracy"]), models),
                    mean(models["auroc"]),
                    mean(models[strongest.TPR]),
                    _audited(models),
                    *_beside_early_stopping(models, own),
                ]
            )
    return Block(style.size_and_rows(part), rows)


def epsilon_warnings(models: pd.DataFrame) -> list[str]:
    broken = models[models["epsilon_audited"] > models["epsilon"]]
    names = ", ".join(dict.fromkeys(broken["paradigm"].map(style.label) + " " + broken["recipe"]))
    return [f"The audited ε EXCEEDS the promised one for {names}."] if names else []


def table(results: pd.DataFrame) -> Drawing:
    rows = strongest.attack_rows(results)
    models = strongest.by_model(rows)
    blocks = [_block(part) for _, part in models.groupby(["size", "n_train"], sort=False)]
    winners = models["attack"].value_counts().head(3)
    notes = [
        f"Means over {', '.join(map(style.title, models['dataset'].unique()))}, with "
        f"{style.seeds(models)}. The majority class has {models['majority_accuracy'].mean():.3f}.",
        strongest.note(rows),
        "Most often strongest: "
        + ", ".join(f"{ATTACKS[str(name)].label} ({count})" for name, count in winners.items())
        + ".",
        f"Early stopping is {' or '.join(EARLY_STOPPING)}. Each defence stands beside the one that "
        "is nearer in accuracy, paired by data set, seed and row, with 95% intervals. It beats "
        f"that if it leaks less, and a loss of {ACCURACY_TOLERANCE} in accuracy is ruled out. In a "
        "trade, one gets better and the other worse. A recipe is not useful if its accuracy is no "
        "higher than the majority class's, or half of its models have not learned.",
    ]
    if models["epsilon_audited"].notna().any():
        notes.append(
            "The audited ε is a 95% lower bound from canaries, and the highest of the models' is "
            "shown. The ceiling is what it would be if every guess were right."
        )
    if any(WEAK in row[1] for block in blocks for row in block.rows):
        notes.append(WEAK_NOTE)
    content = Table("Defences against leakage, under the strongest attack.", HEADER, blocks)
    return Drawing(content, rows, [*notes, *control_notes(rows)], warnings=epsilon_warnings(models))
