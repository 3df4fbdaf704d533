"""Recipes side by side: what a change in training does to leakage and to accuracy."""

import pandas as pd

from genvsdisc.metrics.controls import MODEL_COLUMNS
from genvsdisc.metrics.intervals import paired_change
from genvsdisc.plotting import style
from genvsdisc.plotting.cells import MISSING, mark_if_weak, mean, table_drawing
from genvsdisc.plotting.drawing import Drawing
from genvsdisc.plotting.table import Block, Table


def _change(models: pd.DataFrame, baseline: pd.DataFrame, value: str) -> str:
    return paired_change(models, baseline, MODEL_COLUMNS, value).text()


def table(results: pd.DataFrame) -> Drawing:
    first = results["recipe"].iloc[0]
    blocks = []
    for _, part in results.groupby("size", sort=False):
        rows = []
        for paradigm, own in part.groupby("paradigm", sort=False):
            on_logits = own[own["attack"] == "gbm_logits"]
            baseline = on_logits[on_logits["recipe"] == first]
            for recipe, models in on_logits.groupby("recipe", sort=False):
                on_probs = own[(own["attack"] == "gbm_probs") & (own["recipe"] == recipe)]
                changes = [MISSING] * 2
                if recipe != first:
                    changes = [_change(models, baseline, value) for value in ("auroc", "accuracy")]
                rows.append(
                    [
                        f"{style.label(paradigm)}, {recipe}",
                        mean(models["auroc"]),
                        changes[0],
                        mean(on_probs["auroc"]),
                        mark_if_weak(mean(models["accuracy"]), models),
                        changes[1],
                        style.digits(models["kept_epoch"].mean()),
                    ]
                )
        blocks.append(Block(style.size_and_rows(part), rows))
    header = ["Recipe", "AUROC, logits", "Change", "AUROC, probabilities", "Accuracy", "Change"]
    content = Table("Leakage and accuracy by recipe.", [*header, "Epoch kept"], blocks)
    note = (
        f"AUROC is that of the GBM attack. A change is from the recipe '{first}', paired by data "
        "set, seed and row, with its 95% interval."
    )
    return table_drawing(content, results, note)
