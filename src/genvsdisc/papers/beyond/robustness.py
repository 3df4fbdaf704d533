"""Leakage against robustness to a shortcut, both measured on the models of the styled reviews."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from genvsdisc.metrics.controls import accuracy_note, control_notes, model_keys
from genvsdisc.models.registry import PARADIGMS
from genvsdisc.papers.shortcut.results import one_row_per_model
from genvsdisc.papers.shortcut.tables.rewrites import STYLES
from genvsdisc.plotting import style
from genvsdisc.plotting.curves import (
    HOLLOW_NOTE,
    MARKER,
    legend_handles,
    side_by_side,
    tradeoff_curves,
)
from genvsdisc.plotting.drawing import Drawing

BY_GROUP = "auroc_style="  # a group's AUROC is in the column auroc_style=<style>/<label>


def figure(results: pd.DataFrame) -> Drawing:
    keys = model_keys(results)
    groups = one_row_per_model(results[results["attack"].isna()])[[*keys, "worst_group_accuracy"]]
    attacks = results[(results["attack"] == "gbm_logits") & results["paradigm"].isin(PARADIGMS)]
    models = attacks.dropna(axis=1, how="all").merge(groups, on=keys)
    models = models.astype({"learned": bool})
    highest = models["correlation"].max()
    columns = [name for name in models if name.startswith(BY_GROUP)]
    fig = Figure(figsize=(8, 3.4), layout="constrained")
    left, right = fig.subplots(1, 2, sharey=True)
    size_handles = tradeoff_curves(left, models, "worst_group_accuracy", "correlation")
    paradigms = models.groupby("paradigm", sort=False)
    for index, (paradigm, runs) in enumerate(paradigms):
        look = style.LOOKS[str(paradigm)]
        strongest = runs.loc[runs["correlation"] == highest, columns].astype(float)
        x = np.arange(len(columns)) + side_by_side(index, len(paradigms))
        spread = strongest.std().fillna(0)
        right.errorbar(x, strongest.mean(), spread, fmt=look.marker, c=look.colour, lw=1, **MARKER)
    pairs = (column.removeprefix(BY_GROUP).split("/") for column in columns)
    ticks = [f"{STYLES[name]}\nlabel {label}" for name, label in pairs]
    right.set_xticks(range(len(columns)), ticks, fontsize=6.5)
    right.set_title(f"Leakage by group, at {style.correlation_label(highest)}")
    left.set(title="Leakage against robustness", xlabel="Worst-group accuracy", ylabel="AUROC")
    right.axhline(0.5, **style.REFERENCE)
    fig.legend(handles=size_handles, loc="outside right center", title="Styles")
    datasets = ", ".join(map(style.title, models["dataset"].unique()))
    style.legend(fig, legend_handles(models), f"{datasets}; {style.size_and_rows(models).lower()}")
    note = (
        "AUROC is that of GBM-logits. Style goes with label in the non-members as it does in the "
        f"members. Means over {style.seeds(models)}; bars are 1 standard deviation. Upper left is "
        "worse. The rare groups are Shakespearean with the higher label and Gen-Z with the lower; "
        f"they have few non-members. {HOLLOW_NOTE}"
    )
    return Drawing(fig, models, [note, accuracy_note(models), *control_notes(models)])
